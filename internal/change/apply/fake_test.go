package apply

import (
	"errors"
	"maps"
	"slices"
	"syscall"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// fakePort is all the state of a fakeKernel's one port. It compares with ==.
type fakePort struct {
	pause  Pause
	pfc    dcb.PFC
	buffer dcb.Buffer
	dscp   DSCPTable
	storm  StormTimeout
	tos    fabric.ToS
}

// fakeKernel has the port ens1, which has its driver's side effects, the bond
// bond0 above it, and the VLAN vlan7 above that.
type fakeKernel struct {
	fakePort
	mtu     map[string]fabric.Bytes
	driver  fabric.Driver
	boot    string
	running string

	writes int
	// fault may strike the nth write, counted from 1: it returns an error, panics, or returns errIgnored.
	fault func(n int) error
}

var errIgnored = errors.New("report success and do nothing")

func newFakeKernel(driver fabric.Driver) *fakeKernel {
	return &fakeKernel{
		fakePort: fakePort{
			pause:  Pause{Receive: true, Transmit: true},
			pfc:    dcb.PFC{Capacity: 8, Delay: 7},
			buffer: dcb.Buffer{Size: [8]uint32{262016}},
		},
		mtu:    map[string]fabric.Bytes{"bond0": 1500, "ens1": 1500, "vlan7": 1400},
		driver: driver, boot: "first", fault: func(int) error { return nil },
	}
}

func (k *fakeKernel) clone() *fakeKernel {
	clone := *k
	clone.mtu = maps.Clone(k.mtu)
	return &clone
}

func (k *fakeKernel) equal(other *fakeKernel) bool {
	return k.fakePort == other.fakePort && maps.Equal(k.mtu, other.mtu)
}

func (k *fakeKernel) write(change func() error) error {
	k.writes++
	if err := k.fault(k.writes); errors.Is(err, errIgnored) {
		return nil
	} else if err != nil {
		return err
	}
	return change()
}

func (k *fakeKernel) MTU(netdev string) (fabric.Bytes, error) {
	if mtu, ok := k.mtu[netdev]; ok {
		return mtu, nil
	}
	return 0, syscall.ENODEV
}

func (k *fakeKernel) SetMTU(netdev string, mtu fabric.Bytes) error {
	return k.write(func() error {
		if netdev == "vlan7" && mtu > k.mtu["bond0"] {
			return syscall.ERANGE
		}
		if k.mtu[netdev] = mtu; netdev == "bond0" {
			k.mtu["ens1"] = mtu
		}
		return nil
	})
}

func (k *fakeKernel) Pause(string) (Pause, error) { return k.pause, nil }

func (k *fakeKernel) SetPause(_ string, pause Pause) error {
	return k.write(func() error {
		if k.driver == "ice" && k.pfc.Enabled != 0 {
			return errors.ErrUnsupported
		}
		if k.pause = pause; k.driver == "mlx5" {
			k.pfc.Enabled = 0
		}
		return nil
	})
}

func (k *fakeKernel) DCB(netdev string) (dcb.Settings, error) {
	settings := dcb.Settings{Netdev: netdev, PFC: new(k.pfc), Apps: k.dscp.without(DSCPTable{})}
	if k.driver == "mlx5" {
		settings.Buffer = new(k.buffer)
	}
	return settings, nil
}

func (k *fakeKernel) SetDCB(parts dcb.Settings) error {
	return k.write(func() error {
		if parts.PFC != nil {
			if k.pfc = *parts.PFC; k.driver == "mlx5" && k.pfc.Enabled != 0 {
				k.pause, k.buffer.Size = Pause{}, [8]uint32{130944, 130944}
			}
		}
		if parts.Buffer != nil {
			k.buffer = *parts.Buffer
		}
		if k.driver == "ice" && slices.ContainsFunc(parts.Apps, func(app dcb.App) bool { return k.dscp[app.Protocol] != 0 }) {
			return syscall.EINVAL
		}
		for _, app := range parts.Apps {
			k.dscp[app.Protocol] |= fabric.Priorities(app.Priority)
		}
		return nil
	})
}

func (k *fakeKernel) DeleteApps(_ string, apps []dcb.App) error {
	return k.write(func() error {
		for _, app := range apps {
			k.dscp[app.Protocol] &^= fabric.Priorities(app.Priority)
		}
		return nil
	})
}

func (k *fakeKernel) StormTimeout(string) (StormTimeout, error) { return k.storm, nil }

func (k *fakeKernel) SetStormTimeout(_ string, timeout StormTimeout) error {
	return k.write(func() error {
		k.storm = timeout
		return nil
	})
}

func (k *fakeKernel) ToS(string, int) (fabric.ToS, error) { return k.tos, nil }

func (k *fakeKernel) SetToS(_ string, _ int, tos fabric.ToS) error {
	return k.write(func() error {
		k.tos = tos
		return nil
	})
}

func (k *fakeKernel) BootID() (string, error)     { return k.boot, nil }
func (k *fakeKernel) Running(program string) bool { return program == k.running }
