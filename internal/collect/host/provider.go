package host

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// providerFolder has a file for each provider that libibverbs loads, such as rxe.driver.
const providerFolder = "/etc/libibverbs.d"

// verbsLibrary gathers what libibverbs, and the programs that use it, say of the devices.
type verbsLibrary struct {
	// states is keyed by an RDMA device, by its node such as uverbs0, or by anyDevice.
	states statedByName[fabric.Provider]
	// usable is a whole list of the devices that libibverbs offers.
	usable stated[[]string]
	// registered holds the families that have a file in providerFolder.
	registered stated[[]fabric.Driver]
}

// anyDevice stands for the device of a complaint that names none.
const anyDevice = ""

func (v *verbsLibrary) absorb(other *verbsLibrary) {
	v.states.absorb(other.states)
	v.usable.absorb(&other.usable)
	v.registered.absorb(&other.registered)
}

func (v *verbsLibrary) seen() bool { return len(v.states) > 0 || v.usable.seen() }

func readProviderFolder(f *file) {
	var families []fabric.Driver
	for name := range strings.FieldsSeq(f.text) {
		families = append(families, driver.Named(strings.TrimSuffix(name, ".driver")).ID)
	}
	if f.siblings && !f.failed && len(families) > 0 {
		f.h.workload.verbs.registered.set(f.h, families, f.from())
	}
}

// verbsMessages is libibverbs' complaints, which can come in the output of any program.
var verbsMessages = &format{name: "libibverbs", parse: parseVerbsMessages}

// noDeviceFound holds what ibv_devinfo and perftest say when libibverbs offers nothing.
var noDeviceFound = []string{"No IB devices found", "0 HCAs found", "Did not detect devices"}

// notOpened is a whole line of ibv_devinfo.
const notOpened = "Failed to open device"

func findsNoDevice(text string) bool {
	return slices.ContainsFunc(noDeviceFound, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// hasVerbsMessages looks only at the start of a text. That is where they are, unless it is a system's log of many days.
func hasVerbsMessages(block input.Block) bool {
	const start = 8 << 10
	head := block.Text[:min(len(block.Text), start)]
	return strings.Contains(head, "libibverbs: ") || findsNoDevice(head) || strings.Contains(head, notOpened+"\n")
}

func parseVerbsMessages(o *output) {
	v, none := &o.h.workload.verbs, findsNoDevice(o.Text)
	if none {
		o.listUsable([]string{})
	}
	for at, line := range o.Lines() {
		_, message, found := strings.Cut(line, "libibverbs: ")
		message = strings.TrimPrefix(strings.TrimSpace(message), "Warning: ")
		about, state := path.Base(message), fabric.ProviderMissing
		switch {
		case strings.TrimSpace(line) == notOpened:
			about, state = flagValue(o.Args, "-d", "--ib-dev"), fabric.ProviderCannotOpen
		case !found:
			continue
		case strings.Contains(message, "does not support the kernel ABI"):
			if state = fabric.ProviderMismatch; strings.Contains(message, "/infiniband/") && isName(about) {
				o.h.device(about, o.at(at))
			}
		case strings.HasPrefix(message, "no userspace device-specific driver"):
		case strings.HasPrefix(message, "couldn't open config directory"), none && strings.HasPrefix(message, "couldn't load driver"):
			about = anyDevice // where devices work, a provider that fails to load is one that nothing needs
		default:
			if limit, ok := strings.CutPrefix(message, "RLIMIT_MEMLOCK is "); ok {
				o.h.setMemlock(firstWord(limit), 1, o.at(at))
			}
			continue
		}
		if about != anyDevice && !isName(about) {
			about = anyDevice
		}
		// A second provider, such as a vendor's, may drive the device that the first one refuses.
		if earlier := v.states.of(about).own(o.h); !earlier.Known() || earlier.Value().State != fabric.ProviderWorks {
			v.states.of(about).set(o.h, fabric.Provider{State: state, Detail: strings.Clone(message[:min(len(message), 200)])}, o.at(at))
		}
	}
}

// markUsable records that a program built on libibverbs has seen a device.
func (o *output) markUsable(device string, line int) {
	o.h.workload.verbs.states.of(device).set(o.h, fabric.Provider{}, o.at(line))
}

// listUsable records a whole list of the devices that libibverbs offers. What the input said before of another no longer holds.
func (o *output) listUsable(names []string) {
	v := &o.h.workload.verbs
	for name, state := range v.states {
		if state.own(o.h).Value().State == fabric.ProviderWorks && !slices.Contains(names, name) {
			state.retract(o.h)
		}
	}
	for _, name := range names {
		o.markUsable(name, o.Line)
	}
	v.usable.set(o.h, names, o.at(o.Line))
}

// deviceNames returns the first word of each row of ibv_devices or `ibv_devinfo -l`.
func (o *output) deviceNames() []string {
	names := []string{}
	for _, line := range o.lines() {
		if words := strings.Fields(line); len(words) <= 2 && isName(words[0]) {
			names = append(names, shared(words[0]))
		}
	}
	return names
}

func (h *host) describeProviders(device *fabric.Device) {
	v := &h.workload.verbs
	states := v.states.facts(h, "the provider of ")
	usable := v.usable.fact(h, subject{"the devices of libibverbs", h.name}, nil)
	registered := v.registered.fact(h, subject{"the providers", h.name}, nil)
	unlisted := fabric.Map(usable, func([]string) fabric.Provider { return fabric.Provider{State: fabric.ProviderUnlisted} })
	used := device.Workload.NCCLPorts
	placed := map[string]bool{}
	for _, p := range device.Ports {
		if p.RDMA == nil {
			continue
		}
		name := p.RDMA.Device
		provider := states[name]
		if node := h.verbsNodeOf[name]; node != "" {
			provider, placed[node] = provider.Or(states[node]), true
		}
		switch placed[name] = true; {
		case slices.ContainsFunc(used.Value(), func(u fabric.UsedPort) bool { return u.Device == name }):
			provider = fabric.Known(fabric.Provider{}, used.Source())
		case provider.Known():
		case states[anyDevice].Known() || usable.Known():
			provider = states[anyDevice].Or(unlisted)
		case registered.Known() && p.RDMA.Driver != "" && !slices.Contains(registered.Value(), p.RDMA.Driver):
			provider = fabric.Known(fabric.Provider{State: fabric.ProviderNotInstalled}, registered.Source())
		}
		p.RDMA.Provider = provider.Or(fabric.Unknown[fabric.Provider](*noProvider))
	}
	works := used.Known()
	for _, name := range slices.Sorted(maps.Keys(states)) {
		if state := states[name]; state.Known() && state.Value().State == fabric.ProviderWorks {
			works = true
		} else if !placed[name] {
			device.Workload.Refusal = device.Workload.Refusal.Or(state)
		}
	}
	if works {
		device.Workload.Refusal = fabric.Fact[fabric.Provider]{}
	} else if len(device.Ports) == 0 {
		device.Workload.Refusal = device.Workload.Refusal.Or(unlisted)
	}
}

var noProvider = notSupplied("whether libibverbs can use the device", "ibv_devices")
