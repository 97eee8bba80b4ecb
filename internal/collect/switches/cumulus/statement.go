package cumulus

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// statement is one `nv set` or `nv unset` command, or one leaf of the YAML.
type statement struct {
	words []string // after "set" or "unset"
	unset bool
	at    fabric.Source
}

type action uint8

const (
	actionSet action = iota
	actionSetIfAbsent
	actionUnset
	actionDoubt // the statement was not understood from here on
)

// edit is a change to the settings. Each step of its path lists one or more keys.
type edit struct {
	path   [][]string
	action action
	value  string
	at     fabric.Source
}

// anyInterface stands for a list of interfaces that could not be read.
const anyInterface = "?"

// compiler follows one statement down the schema.
type compiler struct {
	statement
	object *object
	path   [][]string
	known  []string // the words that were understood, less the lists of interfaces
	// itemDepth is the length of the path to the last item of a collection.
	itemDepth int
	edits     []edit
}

// edits returns the changes that a statement makes to the settings that we keep.
func (s statement) edits() []edit {
	c := compiler{statement: s, object: schema}
	if s.writesQoSFiles() {
		c.path, c.known = [][]string{{"qos"}}, []string{"system config snippet"}
		c.add(actionDoubt, "")
		return c.edits
	}
	for c.step() {
	}
	return c.edits
}

// writesQoSFiles reports whether a snippet changes QoS behind NVUE's back.
func (s statement) writesQoSFiles() bool {
	return !s.unset && len(s.words) > 3 && s.words[0] == "system" && s.words[2] == "snippet" &&
		slices.ContainsFunc(s.words, func(word string) bool {
			return strings.Contains(word, "qos_features.conf") || strings.Contains(word, "qos_infra.conf")
		})
}

// step takes the next word or two, and reports whether there is more to do.
func (c *compiler) step() bool {
	if len(c.words) == 0 {
		c.finish()
		return false
	}
	word := c.words[0]
	if c.object.ids != nil {
		return c.enterItem(word)
	}
	name := cmp.Or(synonyms[word], word)
	field := c.object.fields[name]
	switch {
	case field == nil && c.object.open:
		// Any setting of an interface or profile shows that it is there.
		if !c.unset && c.itemDepth > 0 && c.path[1][0] != anyInterface {
			c.path = c.path[:c.itemDepth]
			c.add(actionSet, "")
		}
		return false
	case field == nil && c.object.shorthand != "" && len(c.words) == 1:
		c.words = []string{c.object.shorthand, word}
		return true
	case field == nil:
		c.add(actionDoubt, "")
		return false
	}
	c.words = c.words[1:]
	if field.valid != nil || (field.ids != nil && field.item == nil && len(c.words) > 0) {
		return c.setField(name, field)
	}
	c.enter(field, word, strings.Clone(name))
	return true
}

func (c *compiler) enter(next *object, word string, keys ...string) {
	c.object, c.path = next, append(slices.Clip(c.path), keys)
	if word != "" {
		c.known = append(slices.Clip(c.known), word)
	}
}

func (c *compiler) enterItem(word string) bool {
	ids, ok := c.object.ids(word)
	c.words = c.words[1:]
	switch {
	case c.object == interfaces && !ok:
		c.enter(c.object.item, "", anyInterface)
	case c.object == interfaces:
		c.enter(c.object.item, "", ids...)
	case ok:
		c.enter(c.object.item, word, ids...)
	default:
		c.add(actionDoubt, "")
		return false
	}
	c.itemDepth = len(c.path)
	return true
}

// setField takes a value, or members of a set. More fields of the same object may follow.
func (c *compiler) setField(name string, field *object) bool {
	if c.object.hasState && name != "state" && !c.unset {
		c.turnOn(actionSetIfAbsent)
	}
	outer := *c
	c.enter(field, name, strings.Clone(name))
	text := ""
	if len(c.words) > 0 {
		text, c.words = c.words[0], c.words[1:]
	}
	understood := c.setValue(field, text)
	if !understood {
		c.add(actionDoubt, "")
	}
	c.object, c.path, c.known = outer.object, outer.path, outer.known
	return understood && len(c.words) > 0
}

func (c *compiler) setValue(field *object, text string) bool {
	switch {
	case field.ids != nil:
		ids, ok := field.ids(text)
		if ok {
			c.enter(field, text, ids...)
			c.add(c.verb(), "")
		}
		return ok
	case c.unset:
		c.add(actionUnset, "")
	case field.valid(text):
		c.known = append(c.known, text)
		c.add(actionSet, text)
	default:
		return false
	}
	return true
}

func (c *compiler) finish() {
	switch {
	case len(c.path) == 0:
	case c.object.hasState && !c.unset:
		c.turnOn(actionSet)
	default:
		c.add(c.verb(), "")
	}
}

func (c *compiler) turnOn(how action) {
	outer := c.path
	c.path = append(slices.Clip(outer), []string{"state"})
	c.add(how, "on")
	c.path = outer
}

func (c *compiler) verb() action {
	if c.unset {
		return actionUnset
	}
	return actionSet
}

func (c *compiler) add(what action, text string) {
	if len(c.path) > 1 && c.path[1][0] == anyInterface {
		what = actionDoubt
	}
	at := c.at
	at.What = strings.Clone(strings.Join(c.known, " "))
	at.Form = formOf(c.path, text)
	c.edits = append(c.edits, edit{path: c.path, action: what, value: strings.Clone(text), at: at})
}

// formOf tells a plan which statement an edit comes from.
func formOf(path [][]string, value string) fabric.Form {
	if len(path) < 2 || path[0][0] != "qos" {
		return fabric.OtherForm
	}
	switch feature, field := path[1][0], path[len(path)-1][0]; {
	case feature == "roce" && field == "mode" && value == modeLossless:
		return fabric.RoCELossless
	case feature == "roce" && field == "mode" && value == modeLossy:
		return fabric.RoCELossy
	case feature == "roce":
		return fabric.RoCEMode
	case feature == featureLinkPause:
		return fabric.LinkPause
	case feature == featurePFC && (field == "rx" || field == "tx"):
		return fabric.PFCDirection
	case feature == featureMapping && field == "trust" && value == "l3":
		return fabric.TrustOnlyL3
	}
	return fabric.OtherForm
}
