package host

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/fabric"
)

func (f *file) readDeviceFile(d *rdmaDevice, name string) {
	switch folder, rest, _ := strings.Cut(name, "/"); folder {
	case "":
		if f.failed {
			gap := f.gap()
			d.unread = &gap
		}
	case "fw_ver":
		storeIfValid(f, &d.firmware, firmwareVersion)
	case "node_guid":
		store(f, &d.guid, parseGUID)
	case "node_type":
		store(f, &d.iwarp, func(text string) (bool, bool) { return strings.HasSuffix(text, "RNIC"), true })
	case "node_desc":
		if f.text == "rxe" {
			d.driver = fabric.Rxe
		}
	case "parent":
		storeIfValid(f, &d.port(1).netdev, func(text string) (string, bool) { return strings.Clone(text), isName(text) })
	case "ports", "tc":
		digits, rest, _ := strings.Cut(rest, "/")
		if number, ok := portNumber(digits); ok {
			f.readPortFile(d.port(number), rest)
		} else if digits == "" && f.failed {
			f.readDeviceFile(d, "")
		}
	}
}

func (f *file) readPortFile(p *rdmaPort, name string) {
	folder, base := path.Split(name)
	switch folder {
	case "hw_counters/":
		f.readCounter(counters.Hardware, &p.hardware, base)
	case "counters/":
		f.readCounter(counters.Port, &p.standard, base)
	case "gids/", "gid_attrs/types/", "gid_attrs/ndevs/":
		f.readGIDFile(p, folder, base)
	}
	switch name {
	case "link_layer":
		store(f, &p.ethernet, isEthernet)
	case "state":
		store(f, &p.logical, logicalState)
	case "phys_state":
		store(f, &p.physical, physicalState)
	case "rate":
		storeIfValid(f, &p.rate, portRate)
	case "traffic_class":
		for line := range strings.Lines(f.text) {
			if value, global := strings.CutPrefix(strings.TrimSpace(line), "Global tclass="); global {
				storeIfValid(f, &p.forcedToS, func(string) (fabric.ToS, bool) { return parseToS(value) })
			}
		}
	case "gids":
		// A snapshot leaves out empty slots, and notes the table's size in their place.
		if isDigits(f.text) {
			p.gids.begin(f.h, false, f.from()).whole = true
		} else if f.failed {
			f.gap()
		}
	case "hw_counters":
		if f.failed {
			gap := f.gap()
			gap.Remedy = noCounters.Remedy
			p.countersGap = &gap
		}
	}
}

func (f *file) readCounter(listing *counters.Listing, series *counters.Series, name string) {
	id, used := listing.Lookup(name)
	if !used {
		return
	}
	count, err := strconv.ParseUint(f.text, 10, 64)
	if err != nil || f.failed {
		count = fabric.Missing
		f.gap()
	}
	f.h.count(series, counters.Value{ID: id, Count: count}, f.at, f.source)
	if f.siblings {
		series.SetWhole()
	}
}

func (f *file) readGIDFile(p *rdmaPort, folder, base string) {
	index, ok := number(base, maxGIDIndex)
	if !ok || f.text == "" || f.failed && folder != "gids/" { // the attributes of an empty slot fail to read
		return
	}
	source := f.source
	source.What = "GID table"
	switch table := p.gids.begin(f.h, false, source); folder {
	case "gid_attrs/types/":
		table.setVersion(index, f.text)
	case "gid_attrs/ndevs/":
		table.setNetdev(f.h, index, f.text)
	default:
		if f.failed || !table.setAddress(index, f.text) {
			table.damaged = true
			f.gap()
		}
		table.whole = table.whole || f.siblings
	}
}

// readConfigFile reads configfs, where rdma_cm and two vendors' drivers keep their settings.
func (f *file) readConfigFile(p place) {
	if !strings.HasPrefix(f.path, "/sys/kernel/config/") {
		return
	}
	parts := strings.Split(p.rest, "/")
	number, name := 1, parts[len(parts)-1]
	if len(parts) > 2 && parts[0] == "ports" {
		number, _ = portNumber(parts[1])
	}
	port := func() *rdmaPort { return f.h.device(p.name, f.source).port(number) }
	switch {
	case p.class == "rdma_cm" && name == "default_roce_tos":
		store(f, &port().defaultToS, parseToS)
	case p.class == "rdma_cm" && name == "default_roce_mode":
		store(f, &port().defaultV2, isVersion2)
	case p.class == "irdma" && name == "roce_dcqcn_enable":
		port().congestion.readSwitch(f, 10)
	// bnxt_re prints its settings in hexadecimal, with or without "0x".
	case p.class == "bnxt_re" && name == "ecn_enable":
		port().congestion.readSwitch(f, 16)
	case p.class == "bnxt_re" && slices.Contains(parts, "cc") && name != "cc":
		if _, ok := integer(16)(f.text); ok {
			store(f, port().congestion.setting(name), integer(16))
		}
	}
}
