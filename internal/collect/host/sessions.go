package host

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// sessionFacts gathers a host's storage connections. sysfs and the tools that print it have the same names for them.
type sessionFacts struct {
	sessions map[sessionKey]*session
	// listings holds the inputs that show every connection of a role.
	listings map[fabric.KernelRole][]*fabric.Collection
	// scsiHosts holds the transport of each SCSI host that an iSCSI session made.
	scsiHosts statedByName[fabric.Transport]
	// rdmaMounts holds the mount points for which fstab asks for RDMA.
	rdmaMounts map[string]bool
}

type sessionKey struct {
	role fabric.KernelRole
	id   string
}

// session is an NVMe controller, an iSCSI session, an NFS mount or transport, or a target's port.
type session struct {
	id            string
	transport     stated[fabric.Transport]
	state         stated[fabric.SessionState]
	target        string // the name that its other paths have too
	local, remote netip.Addr
	from          *fabric.Collection // the last input that showed it
	// isAside is true for one that carries no I/O by design, and isGone for one that is being removed or is no longer listed.
	isAside, isGone bool

	// What is known of only one kind.
	request  *fabric.Session // an NVMe connection that a command or a setting asks for
	scsiHost string
	nfs      nfsDetails
}

func (f *sessionFacts) session(key sessionKey) *session {
	if f.sessions == nil {
		f.sessions = map[sessionKey]*session{}
	}
	if f.sessions[key] == nil {
		key.id = strings.Clone(key.id)
		f.sessions[key] = &session{id: key.id}
	}
	return f.sessions[key]
}

// session returns one that the current input shows.
func (h *host) session(role fabric.KernelRole, id string) *session {
	s := h.storage.session(sessionKey{role, id})
	s.from, s.isGone = h.input, false
	return s
}

// showsAll records that the current input shows every connection of a role.
func (h *host) showsAll(role fabric.KernelRole) { h.storage.addListings(role, h.input) }

func (f *sessionFacts) addListings(role fabric.KernelRole, inputs ...*fabric.Collection) {
	if f.listings == nil {
		f.listings = map[fabric.KernelRole][]*fabric.Collection{}
	}
	for _, input := range inputs {
		if !slices.Contains(f.listings[role], input) {
			f.listings[role] = append(f.listings[role], input)
		}
	}
}

// listBlockSessions is for a snapshot and for the collect script, which look for NVMe and iSCSI and say nothing if there is none.
func (h *host) listBlockSessions() {
	h.showsAll(fabric.NVMeHost)
	h.showsAll(fabric.ISERInitiator)
}

// startListing begins a tool's whole list, which replaces what the same input showed before.
func (h *host) startListing(role fabric.KernelRole) {
	h.showsAll(role)
	for key, s := range h.storage.sessions {
		if key.role == role && s.from == h.input && s.request == nil && !s.nfs.isTransport {
			s.isGone = true
		}
	}
}

func (f *sessionFacts) absorb(other *sessionFacts) {
	for key, s := range other.sessions {
		own := f.session(key)
		own.transport.absorb(&s.transport)
		own.state.absorb(&s.state)
		own.from, own.isGone, own.isAside = s.from, s.isGone, own.isAside || s.isAside
		own.target, own.scsiHost = cmp.Or(s.target, own.target), cmp.Or(s.scsiHost, own.scsiHost)
		own.request, own.nfs = cmp.Or(s.request, own.request), cmp.Or(s.nfs, own.nfs)
		own.local, own.remote = cmp.Or(s.local, own.local), cmp.Or(s.remote, own.remote)
	}
	for role, inputs := range other.listings {
		f.addListings(role, inputs...)
	}
	f.scsiHosts.absorb(other.scsiHosts)
	for mountPoint := range other.rdmaMounts {
		f.wantRDMAAt(mountPoint)
	}
}

// present returns the sessions of a role that no later listing has left out.
func (f *sessionFacts) present(role fabric.KernelRole) (present []*session) {
	for key, s := range f.sessions {
		isOutdated := func(listing *fabric.Collection) bool { return s.request == nil && listing.Supersedes(s.from) }
		if key.role == role && !s.isGone && !slices.ContainsFunc(f.listings[role], isOutdated) {
			present = append(present, s)
		}
	}
	slices.SortFunc(present, func(a, b *session) int { return cmp.Or(fabric.CompareNames(a.id, b.id), strings.Compare(a.id, b.id)) })
	return present
}

func (h *host) describeSessions(model *fabric.HostStorage) {
	for role := range h.storage.listings {
		// A container sees only its own mounts.
		if role != fabric.NFSClient || !h.isContained() {
			model.SetListed(role)
		}
	}
	// Without its module a role has no connection. /sys/module lists those that are built in, too.
	if modules := h.loadedModules(); modules.Known() {
		for role, module := range map[fabric.KernelRole]string{fabric.NFSClient: "nfs", fabric.DRBDNode: "drbd"} {
			if !modules.Value()[module] {
				model.SetListed(role)
			}
		}
	}
	h.describeNVMe(model)
	h.describeISCSI(model)
	h.describeNFS(model)
	for _, role := range []fabric.KernelRole{fabric.NVMeTarget, fabric.ISERTarget} {
		for _, s := range h.storage.present(role) {
			if s.transport.seen() {
				model.Add(fabric.Session{Role: role, Transport: fabric.OverRDMA, Local: s.local, Source: s.transport.first.Source()})
			}
		}
	}
}

// targetNumbers stands in for the names of targets.
type targetNumbers map[string]int

func (t targetNumbers) of(name string) int {
	if t[name] == 0 {
		t[name] = len(t) + 1
	}
	return t[name]
}

// model settles a session. It reports false for one that is local, or carries no I/O, or whose transport no input names.
func (s *session) model(h *host, role fabric.KernelRole, noState *fabric.Gap) (fabric.Session, bool) {
	transport := s.transport.fact(h, subject{"the transport", s.id}, nil)
	isRemote := transport.Value() == fabric.OverRDMA || transport.Value() == fabric.OverTCP || !transport.Known() && s.transport.seen()
	if !isRemote || s.isAside {
		return fabric.Session{}, false
	}
	return fabric.Session{
		Role: role, Transport: transport.Value(), Name: s.id, Local: s.local, Remote: s.remote, Source: transport.Source(),
		State: s.state.fact(h, subject{"the state", s.id}, noState),
	}, true
}
