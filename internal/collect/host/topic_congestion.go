package host

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// congestionTopic is a NIC's side of DCQCN, wherever its driver keeps that.
var congestionTopic = topic{files: congestionFiles()}

var noCongestion = &fabric.Gap{
	Detail: "the input does not show the NIC's ECN and DCQCN settings",
	Remedy: "run as root with debugfs mounted, or add the output of `grep -r . /sys/class/net/NETDEV/ecn`",
}

func congestionFiles() (files []KernelFile) {
	for _, family := range driver.Families {
		for _, own := range family.Congestion {
			declared := KernelFile{Scope: OnPort, Path: own.Path, Kind: Text, Except: own.Except, RoCEOnly: true}
			switch {
			case !path.IsAbs(own.Path):
				declared.Scope, declared.Kind = OnWire, Optional
			case strings.Contains(own.Path, "{address}"):
				declared.Scope = OnFunction
			}
			if own.IsFallback {
				declared.FallbackOf = family.ID
			}
			declared.read = func(f *file) { readCongestion(f, own) }
			files = append(files, declared)
		}
	}
	return files
}

// unopenedFolder is the setting that holds the error from opening a folder of settings.
const unopenedFolder = "a folder of settings"

func readCongestion(f *file, files driver.CongestionFiles) {
	var c *congestion
	switch {
	case f.port != nil:
		c = &f.port.congestion
	case f.netdev != nil:
		c = &f.netdev.congestion
	default:
		c = &f.slot.congestion
	}
	parse := integer(files.Base)
	switch {
	case f.isFolder:
		store(f, c.parameters.of(unopenedFolder), parse)
	case files.IsSwitch:
		for _, which := range ecnSwitches {
			c.readSwitch(f, which, parse)
		}
	case files.Setting != nil:
		name := files.Setting(f.path)
		if which, isSwitch := ecnSwitches[name]; isSwitch {
			c.readSwitch(f, which, parse)
		} else {
			store(f, c.parameters.of(name), parse)
		}
	default:
		if _, isNumber := parse(f.text); isNumber || f.port == nil { // a port's folder in configfs also holds words
			store(f, c.parameters.of(path.Base(f.path)), parse)
		}
	}
}

var ecnSides = [...]driver.ECNSide{driver.Notify, driver.React}

// ecnSwitch is the setting that turns one of ecnSides on for a priority.
type ecnSwitch struct {
	side     int
	priority fabric.Priority
}

// ecnSwitches go by their names.
var ecnSwitches = func() map[string]ecnSwitch {
	byName := map[string]ecnSwitch{}
	for i, side := range ecnSides {
		for p := range fabric.Priority(fabric.PriorityCount) {
			byName[side.Setting(p)] = ecnSwitch{i, p}
		}
	}
	return byName
}()

// congestion holds DCQCN settings.
type congestion struct {
	// sides are kept as the model has them, since they would otherwise be a sixth of a fleet's memory. A failed reading is an unknown fact there.
	sides [len(ecnSides)]stated[*fabric.PrioritySwitches]
	// parameters go by the names that their driver family gives them.
	parameters statedByName[int64]
}

func (c *congestion) seen() bool {
	return c.sides[0].seen() || c.sides[1].seen() || len(c.parameters) > 0
}

func (c *congestion) readSwitch(f *file, which ecnSwitch, parse func(string) (int64, bool)) {
	side := &c.sides[which.side]
	if !side.own(f.h).Known() {
		side.set(f.h, &fabric.PrioritySwitches{}, f.source)
	}
	on := &side.own(f.h).Value()[which.priority]
	switch value, ok := parse(f.text); {
	case f.text == "" || f.isMissing():
	case ok && !f.failed:
		*on = fabric.Known(value != 0, f.from())
	default:
		if gap := f.gap(); !on.Known() {
			*on = fabric.Unknown[bool](gap)
		}
	}
}

// settleSide decides each priority of one side. It returns nil if no input has that side.
func (c *congestion) settleSide(h *host, side int, owner string) *fabric.PrioritySwitches {
	inputs := &c.sides[side]
	isMissed := func(on fabric.Fact[bool]) bool { return on.Gap() != fabric.Gap{} }
	if !inputs.seen() {
		return nil
	}
	if only := inputs.first.Value(); inputs.isSingle() && !slices.ContainsFunc(only[:], isMissed) {
		return only
	}
	settled := &fabric.PrioritySwitches{}
	for p := range fabric.Priority(fabric.PriorityCount) {
		var on stated[bool]
		for _, input := range inputs.claims() {
			if fact := input.Value()[p]; fact.Known() {
				on.add(fabric.Claim[bool]{Fact: fact, From: input.From})
			} else if isMissed(fact) {
				on.miss(fact.Gap())
			}
		}
		if on.seen() || on.gap != nil {
			settled[p] = on.fact(h, subject{ecnSides[side].Setting(p), owner}, noCongestion)
		}
	}
	return settled
}

// firstKnown takes each priority from the first that knows it. Either may be nil.
func firstKnown(first, second *fabric.PrioritySwitches) *fabric.PrioritySwitches {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	both := &fabric.PrioritySwitches{}
	for p := range both {
		both[p] = first[p].Or(second[p])
	}
	return both
}

func integer(base int) func(string) (int64, bool) {
	return func(text string) (int64, bool) {
		base := base
		if digits, hexadecimal := strings.CutPrefix(text, "0x"); hexadecimal {
			text, base = digits, 16
		}
		n, err := strconv.ParseInt(text, base, 64)
		return n, err == nil
	}
}

// congestionModel joins the settings found in several places; the first to know one wins.
func (h *host) congestionModel(owner string, family fabric.Driver, places ...*congestion) fabric.Congestion {
	model := fabric.Congestion{Gap: *noCongestion}
	noteDenial := func(gap fabric.Gap) {
		if gap.Reason == fabric.Denied {
			model.Gap = gap
		}
	}
	for _, place := range places {
		for _, name := range sortedKeys(place.parameters) {
			fact := place.parameters[name].fact(h, subject{name, owner}, noCongestion)
			if noteDenial(fact.Gap()); name == unopenedFolder {
				continue
			}
			if model.Parameters == nil {
				model.Parameters = map[string]fabric.Fact[int64]{}
			}
			model.Parameters[name] = model.Parameters[name].Or(fact)
		}
		for i, side := range [...]**fabric.PrioritySwitches{&model.Notify, &model.React} {
			own := place.settleSide(h, i, owner)
			for p := 0; own != nil && p < len(own); p++ {
				noteDenial(own[p].Gap())
			}
			*side = firstKnown(*side, own)
		}
	}
	if len(model.Parameters) > 0 && model.React == nil && model.Gap == *noCongestion {
		model.Gap = cmp.Or(driver.Of(family).HiddenECN, model.Gap)
	}
	model.CNPDSCP = below[fabric.DSCP](model.Parameters["cnp_dscp"], fabric.DSCPCount, model.Gap)
	model.CNPPriority = below[fabric.Priority](model.Parameters["cnp_802p_prio"].Or(model.Parameters["cnp_prio"]), fabric.PriorityCount, model.Gap)
	return model
}

func below[T ~uint8](fact fabric.Fact[int64], limit int64, absent fabric.Gap) fabric.Fact[T] {
	switch n, known := fact.Get(); {
	case known && (n < 0 || n >= limit):
		gap := notUnderstood(path.Base(fact.Source().What), strconv.FormatInt(n, 10))
		gap.Remedy = "check the file by hand"
		return fabric.Unknown[T](gap)
	case !known && fact.Gap() == fabric.Gap{}:
		return fabric.Unknown[T](absent)
	}
	return fabric.Map(fact, func(n int64) T { return T(n) })
}

func (c *congestion) absorb(other *congestion) {
	c.parameters.absorb(other.parameters)
	for i := range c.sides {
		c.sides[i].absorb(&other.sides[i])
	}
}
