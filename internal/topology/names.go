package topology

import (
	"cmp"
	"net"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// directory finds devices and ports by the names that others know them by.
type directory struct {
	devices fabric.Directory[*fabric.Device]
	// macs is filled when a neighbour is first named by one, and ports when a switch is first asked for a port.
	macs  map[string][]fabric.Endpoint
	ports map[*fabric.Device]portIndex
	model *fabric.Fabric
}

// portIndex holds the first port that has each name, and each alias.
type portIndex struct{ named, aliased map[string]*fabric.Port }

func newDirectory(model *fabric.Fabric) *directory {
	return &directory{devices: model.Directory(), ports: map[*fabric.Device]portIndex{}, model: model}
}

// withMAC returns the ports that have the address, if the text is one.
func (dir *directory) withMAC(text string) []fabric.Endpoint {
	mac, isMAC := parseMAC(text)
	if !isMAC {
		return nil
	}
	if dir.macs == nil {
		dir.macs = map[string][]fabric.Endpoint{}
		for _, d := range dir.model.Devices {
			for _, p := range d.Ports {
				if p.MAC != "" {
					dir.macs[p.MAC] = append(dir.macs[p.MAC], fabric.Endpoint{Device: d, Port: p})
				}
			}
		}
	}
	return dir.macs[mac]
}

func parseMAC(text string) (string, bool) {
	const shortest = len("0123456789ab")
	if len(text) < shortest { // which spares most names the making of an error
		return "", false
	}
	mac, err := net.ParseMAC(text)
	return mac.String(), err == nil
}

// Key is the same for any two names, or MAC addresses, that Join may take for
// one device. It lets a caller pick out the devices worth joining.
func Key(name string) string {
	if mac, ok := parseMAC(name); ok {
		return mac
	}
	return string(fabric.IdentityOf(name).Short())
}

// find returns the neighbour's device and port, either of which may be nil.
func (dir *directory) find(n fabric.Neighbour) fabric.Endpoint {
	d := dir.devices.Get(n.Device)
	if d == nil {
		// An adapter's own LLDP agent gives no system name.
		if withMAC := dir.withMAC(n.Port); len(withMAC) == 1 {
			return withMAC[0]
		}
		return fabric.Endpoint{}
	}
	// SONiC's LLDP gives the alias, which can be another port's name.
	aliasFirst := d.OS == fabric.SONiC && !n.Intended
	if p := dir.findPort(d, n.Port, aliasFirst); p != nil {
		return fabric.Endpoint{Device: d, Port: p}
	}
	if own := slices.DeleteFunc(slices.Clone(dir.withMAC(n.Port)), func(e fabric.Endpoint) bool { return e.Device != d }); len(own) == 1 {
		return own[0]
	}
	return fabric.Endpoint{Device: d, Port: findPort(d, n.PortDescription, false)}
}

// findPort is the function of that name, with an index for the devices that have many ports.
func (dir *directory) findPort(d *fabric.Device, name string, aliasFirst bool) *fabric.Port {
	const few = 16
	if len(d.Ports) <= few || name == "" {
		return findPort(d, name, aliasFirst)
	}
	index, made := dir.ports[d]
	if !made {
		index = portIndex{make(map[string]*fabric.Port, len(d.Ports)), make(map[string]*fabric.Port, len(d.Ports))}
		for _, p := range slices.Backward(d.Ports) {
			index.named[p.Name] = p
			for _, alias := range p.Aliases {
				index.aliased[alias] = p
			}
		}
		dir.ports[d] = index
	}
	first, second := index.named, index.aliased
	if aliasFirst {
		first, second = second, first
	}
	if p := cmp.Or(first[name], second[name]); p != nil {
		return p
	}
	return findPort(d, name, aliasFirst)
}

func findPort(d *fabric.Device, name string, aliasFirst bool) *fabric.Port {
	if name == "" {
		return nil
	}
	named := func(p *fabric.Port) bool { return p.Name == name }
	aliased := func(p *fabric.Port) bool { return slices.Contains(p.Aliases, name) }
	plain := fabric.PlainPort(name)
	alike := func(p *fabric.Port) bool {
		return fabric.PlainPort(p.Name) == plain ||
			slices.ContainsFunc(p.Aliases, func(alias string) bool { return fabric.PlainPort(alias) == plain })
	}
	if aliasFirst {
		named, aliased = aliased, named
	}
	for _, matches := range []func(*fabric.Port) bool{named, aliased, alike} {
		if at := slices.IndexFunc(d.Ports, matches); at >= 0 {
			return d.Ports[at]
		}
	}
	return nil
}
