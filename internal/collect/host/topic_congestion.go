package host

import (
	"cmp"
	"path"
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
	switch _, isNumber := parse(f.text); {
	case f.isFolder:
		store(f, c.setting(unopenedFolder), parse)
	case files.IsSwitch:
		for _, name := range switchNames {
			store(f, c.setting(name), parse)
		}
	case files.Setting != nil:
		store(f, c.setting(files.Setting(f.path)), parse)
	case isNumber || f.port == nil: // a port's folder in configfs also holds words
		store(f, c.setting(path.Base(f.path)), parse)
	}
}

// switchNames are those of the settings that turn DCQCN on: Notify for each priority, and then React.
var switchNames, switchNumbers = func() (names []string, numbers map[string]int) {
	numbers = map[string]int{}
	for _, side := range []driver.ECNSide{driver.Notify, driver.React} {
		for p := range fabric.Priority(fabric.PriorityCount) {
			numbers[side.Setting(p)], names = len(names), append(names, side.Setting(p))
		}
	}
	return names, numbers
}()

// congestion holds DCQCN settings.
type congestion struct {
	// switches go by switchNames. They are nil until one is read.
	switches *[2 * fabric.PriorityCount]stated[int64]
	// parameters go by the names that their driver family gives them.
	parameters statedByName[int64]
}

func (c *congestion) setting(name string) *stated[int64] {
	number, isSwitch := switchNumbers[name]
	if !isSwitch {
		return c.parameters.of(name)
	}
	if c.switches == nil {
		c.switches = new([2 * fabric.PriorityCount]stated[int64])
	}
	return &c.switches[number]
}

func (c *congestion) seen() bool { return c.switches != nil || len(c.parameters) > 0 }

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
func (h *host) congestionModel(owner string, family fabric.Driver, places ...congestion) fabric.Congestion {
	model := fabric.Congestion{Gap: *noCongestion}
	sides := [...]**fabric.PrioritySwitches{&model.Notify, &model.React}
	settled := func(setting *stated[int64], name string) fabric.Fact[int64] {
		fact := setting.fact(h, subject{name, owner}, noCongestion)
		if fact.Gap().Reason == fabric.Denied {
			model.Gap = fact.Gap()
		}
		return fact
	}
	for _, place := range places {
		for _, name := range place.parameters.names() {
			if fact := settled(place.parameters[name], name); name != unopenedFolder {
				if model.Parameters == nil {
					model.Parameters = map[string]fabric.Fact[int64]{}
				}
				model.Parameters[name] = model.Parameters[name].Or(fact)
			}
		}
		for i := 0; place.switches != nil && i < len(place.switches); i++ {
			setting, side, priority := &place.switches[i], sides[i/fabric.PriorityCount], i%fabric.PriorityCount
			if !setting.seen() && setting.gap == nil {
				continue
			}
			if *side == nil {
				*side = &fabric.PrioritySwitches{}
			}
			(*side)[priority] = (*side)[priority].Or(fabric.Map(settled(setting, switchNames[i]), func(n int64) bool { return n != 0 }))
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

func (c *congestion) absorb(other congestion) {
	c.parameters.absorb(other.parameters)
	for i := 0; other.switches != nil && i < len(other.switches); i++ {
		c.setting(switchNames[i]).absorb(&other.switches[i])
	}
}
