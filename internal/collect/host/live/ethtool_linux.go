package live

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/safchain/ethtool"
	"golang.org/x/sys/unix"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/linux/ethtoolcall"
)

// tool is one socket for the life of the process.
var tool = sync.OnceValues(ethtool.NewEthtool)

func (kernel) Driver(netdev string) (map[string]string, error) {
	e, err := tool()
	if err != nil {
		return nil, err
	}
	info, err := e.DriverInfo(netdev)
	if err != nil {
		return nil, err
	}
	return map[string]string{"driver": info.Driver, "version": info.Version, "firmware-version": info.FwVersion, "bus-info": info.BusInfo}, nil
}

func (kernel) Pause(netdev string) (snapshot.Pause, error) {
	e, err := tool()
	if err != nil {
		return snapshot.Pause{}, err
	}
	pause, err := e.GetPause(netdev)
	read := snapshot.Pause{Autonegotiate: pause.Autoneg != 0, Receive: pause.RxPause != 0, Transmit: pause.TxPause != 0}
	if err != nil || !read.Autonegotiate {
		return read, err
	}
	var link ethtool.EthtoolCmd
	if _, err := e.CmdGet(&link, netdev); err == nil { // otherwise the result of the negotiation stays unknown
		read.Advertised, read.PartnerAdvertised = link.Advertising, link.Lp_advertising
	}
	return read, nil
}

func (kernel) StormTimeout(netdev string) (uint16, error) { return ethtoolcall.StormTimeout(netdev) }

// Older kernels fill a buffer whatever length it claims to have, so these are
// far larger than any driver needs. Pages that stay untouched cost no memory.
const maxStatistics, nameLength = 1 << 15, 32

type statisticsBuffers struct {
	sync.Mutex
	names struct {
		command, set, count uint32
		text                [maxStatistics][nameLength]byte
	}
	values struct {
		command, count uint32
		counts         [maxStatistics]uint64
	}
}

// statistics is shared, because the kernel serves one such call at a time anyway.
var statistics statisticsBuffers

// Statistics does not use the library's, which makes a string of each of mlx5's
// 7,000 names, and does not notice when the set changes between its calls.
func (kernel) Statistics(netdev string, wanted func(name []byte) bool) (map[string]uint64, error) {
	buffers := &statistics
	buffers.Lock()
	defer buffers.Unlock()
	for range 3 {
		count, err := buffers.fill(netdev)
		if err != nil {
			return nil, err
		}
		if buffers.names.count != count || buffers.values.count != count {
			continue
		}
		values := map[string]uint64{}
		for i := range count {
			if name, _, _ := bytes.Cut(buffers.names.text[i][:], []byte{0}); wanted(bytes.TrimSpace(name)) {
				values[string(bytes.TrimSpace(name))] = buffers.values.counts[i]
			}
		}
		return values, nil
	}
	return nil, errors.New("the set of counters keeps changing")
}

// fill returns the number of counters that the driver announced before it gave them.
func (b *statisticsBuffers) fill(netdev string) (uint32, error) {
	const statisticsSet = 1
	set := struct {
		command, _ uint32
		mask       uint64
		count      uint32
	}{command: unix.ETHTOOL_GSSET_INFO, mask: 1 << statisticsSet}
	switch err := ethtoolcall.Do(netdev, unsafe.Pointer(&set)); {
	case err != nil:
		return 0, err
	case set.mask == 0 || set.count == 0:
		return 0, unix.EOPNOTSUPP
	case set.count > maxStatistics:
		return 0, fmt.Errorf("the driver has %d counters, and the limit is %d", set.count, maxStatistics)
	}
	b.names.command, b.names.set, b.names.count = unix.ETHTOOL_GSTRINGS, statisticsSet, set.count
	b.values.command, b.values.count = unix.ETHTOOL_GSTATS, set.count
	if err := ethtoolcall.Do(netdev, unsafe.Pointer(&b.names)); err != nil {
		return 0, err
	}
	return set.count, ethtoolcall.Do(netdev, unsafe.Pointer(&b.values))
}
