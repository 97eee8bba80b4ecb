package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "roce/gid-index", Class: ClassConfig, Since: 2,
			Summary: "An application pins a GID that is not a routable RoCEv2 one, or the right index differs between hosts (a warning).",
			Needs:   "the GID table, and the application's environment, /etc/nccl.conf or log",
			Why: "An empty slot cannot be used, a RoCEv1 or link-local GID cannot cross a router, " +
				"and peers that choose GIDs of different kinds cannot connect.",
			FirstCheck: "Compare NCCL_IB_GID_INDEX or UCX_IB_GID_INDEX with `show_gids`, in the container if there is one.",
			Fix: "Leave the index unset, since UCX and NCCL 2.21 or later find it themselves, " +
				"or set it on each host to the one in the report.",
		}},
		hosts: []check[device]{
			{"roce/gid-index", pinnedGID(nccl)}, {"roce/gid-index", pinnedGID(ucx)}, {"roce/gid-index", pinnedGID(nvshmem)},
			{"roce/gid-index", defaultGIDOfOldNCCL},
		},
		across: []func(*audit){compareGIDIndexes},
	})
}

// pinnedGID judges a library's GID index on each port that it uses.
func pinnedGID(l library) func(device) outcome {
	return func(d device) outcome {
		index, pinned := d.number(l.gidIndex).Get()
		if !pinned || index < 0 || d.usesOnlyInfiniBand(l) {
			return outcome{}
		}
		source, ports := d.Workload.Settings[l.gidIndex].Source(), d.portsOf(l)
		// A port without an address may well be down, unless the input shows that it is not.
		ports = slices.DeleteFunc(ports, func(p *fabric.Port) bool {
			return !p.RDMA.State.Known() && !p.Up.Known() && p.RDMA.GIDs.Known() && len(p.RoutableAddresses()) == 0
		})
		if len(ports) == 0 && len(d.rdmaPorts(d.Device)) > 0 {
			return outcome{}
		}
		if len(ports) == 0 {
			ports = []*fabric.Port{{RDMA: &fabric.RDMA{}}}
		}
		var worst outcome
		for _, p := range ports {
			worst = gravest(worst, judgePin(l, index, p.RDMA).from(source, p.RDMA.GIDs.Source()))
		}
		if worst.status == Fail || worst.status == Warn {
			worst = worst.fixedBy(gidFix(l, ports)...)
		}
		return worst
	}
}

func judgePin(l library, index int, rdma *fabric.RDMA) outcome {
	gids, setting := rdma.GIDs.Value(), fmt.Sprintf("%s=%d", l.gidIndex, index)
	best, hasBest := bestGID(gids)
	at := slices.IndexFunc(gids, func(g fabric.GID) bool { return g.Index == index })
	var o outcome
	switch {
	case at >= 0 && gids[at].Version == 2 && gids[at].Routable():
		return pass(l.gidIndex + " pins a routable RoCEv2 GID")
	case at >= 0 && !gids[at].Routable():
		o = fail(l.gidIndex+" pins a link-local GID").got("%s, which is %v on %s", setting, gids[at].Address, rdma.Name())
	case at >= 0 && gids[at].Version == 1:
		o = fail(l.gidIndex+" pins a RoCEv1 GID").got("%s, which is %v as RoCEv1 on %s", setting, gids[at].Address, rdma.Name())
	case at < 0 && rdma.AllGIDs:
		o = fail(l.gidIndex+" pins a slot that has no GID in this namespace").got("%s, on %s", setting, rdma.Name())
	case at < 0 && index == 0:
		o = warn(l.gidIndex+" pins the first GID, which on a RoCE port is link-local").got("%s", setting)
	default:
		return unknown("which GID "+l.gidIndex+" pins", fabric.Gap{
			Detail: "the input does not show that slot of the GID table", Remedy: "add the output of `show_gids` or `ibv_devinfo -v`",
		})
	}
	if !hasBest {
		return o.want("the index of a routable RoCEv2 GID")
	}
	return o.want("index %d, %v", best.Index, best.Address)
}

// gidFix pins an index only if it is right for every port.
func gidFix(l library, ports []*fabric.Port) []string {
	unset := "unset " + l.gidIndex + ", so that " + l.choosesGID + " chooses on each port"
	switch indexes := bestIndexes(ports); len(indexes) {
	case 0:
		return []string{"# take the index of a v2 line with an IP address from `show_gids`, or " + unset}
	case 1:
		return []string{fmt.Sprintf("%s=%d", l.gidIndex, indexes[0]), "# or " + unset}
	}
	return []string{"# no one index is right for all the ports: " + unset}
}

func bestIndexes(ports []*fabric.Port) (indexes []int) {
	for _, p := range ports {
		if best, found := bestGID(p.RDMA.GIDs.Value()); found {
			indexes = append(indexes, best.Index)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// defaultGIDOfOldNCCL is for a log of a release that takes index 0 unless it is told another.
func defaultGIDOfOldNCCL(d device) outcome {
	version := d.Workload.NCCLVersion
	minor, _, _ := strings.Cut(strings.TrimPrefix(version.Value(), "2."), ".")
	const firstToChoose = 21
	if n, err := strconv.Atoi(minor); err != nil || n >= firstToChoose || !d.ncclUsesRoCE() || d.Workload.Settings[nccl.gidIndex].Known() {
		return outcome{}
	}
	step := "# set NCCL_IB_GID_INDEX to the index of a v2 line with an IP address in `show_gids`"
	if indexes := bestIndexes(d.portsOf(nccl)); len(indexes) == 1 {
		step = fmt.Sprintf("NCCL_IB_GID_INDEX=%d", indexes[0])
	}
	return warn("this release of NCCL takes the link-local GID 0, and no input sets NCCL_IB_GID_INDEX").
		want("NCCL_IB_GID_INDEX, or NCCL 2.21 or later").got("NCCL %s", version.Value()).from(version.Source()).fixedBy(step)
}

// compareGIDIndexes warns of the hosts whose indexes are not those of most hosts under the same profile.
// Of two sets that are as common, the lower is taken for right, since an address that came back gets a later slot.
func compareGIDIndexes(a *audit) {
	type kind struct {
		profile *profiles.Profile
		indexes string
	}
	type member struct {
		kind
		host   *fabric.Device
		source fabric.Source
	}
	var members []member
	counts := map[kind]int{}
	for _, d := range a.model.Devices {
		ports := a.rdmaPorts(d)
		if indexes := bestIndexes(ports); len(indexes) > 0 {
			own := kind{a.profileOn(d), strings.ReplaceAll(strings.Trim(fmt.Sprint(indexes), "[]"), " ", " and ")}
			members = append(members, member{own, d, ports[0].RDMA.GIDs.Source()})
			counts[own]++
		}
	}
	usual := map[*profiles.Profile]member{}
	for _, m := range members {
		held, seen := usual[m.profile]
		if !seen || cmp.Or(counts[held.kind]-counts[m.kind], fabric.CompareNames(m.indexes, held.indexes)) < 0 {
			usual[m.profile] = m
		}
	}
	for _, m := range members {
		if other := usual[m.profile]; m.indexes != other.indexes {
			a.report("roce/gid-index", subject{device: m.host.Name, kind: fabric.Host},
				warn("the index of the routable RoCEv2 GID differs between hosts").
					want("index %s, as on %s", other.indexes, other.host.Name).got("index %s", m.indexes).from(m.source, other.source).
					causing("No one value of NCCL_IB_GID_INDEX or UCX_IB_GID_INDEX is right for a job that runs on both.").
					fixedBy("Leave the index unset, since UCX and NCCL 2.21 or later find it themselves.",
						"If the index moved after a link flap, stop the programs that use the port, and take the port down and up."))
		}
	}
}
