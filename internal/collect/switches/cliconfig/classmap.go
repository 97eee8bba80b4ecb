package cliconfig

import (
	"slices"
	"strings"
)

// ClassMap is the mode of a class-map that classifies arriving packets.
var ClassMap = NewMode(Classification, []Command{
	{Head: "match dscp", Args: `<dscps>`, Adds: true, Topics: Classification},
	{Head: "match ip dscp", Key: "match dscp", Args: `<dscps>`, Adds: true, Topics: Classification},
	{Head: "match ip-any dscp", Key: "match dscp", Args: `<dscps>`, Adds: true, Topics: Classification},
	{Head: "match cos", Args: `<priorities>`, Adds: true, Topics: Classification},
	{Head: "match precedence", Args: `<priorities>`, Adds: true, Topics: Classification},
	{Head: "match ip access-group", Key: "match acl", Args: `(?:name )?<name>`, Adds: true, Topics: Classification},
	{Head: "match access-group name", Key: "match acl", Args: `<name>`, Adds: true, Topics: Classification},
	{Head: "match ipv6", Key: "match other", Args: `access-group (?:name )?[^ ]+|dscp [\w, -]+`, Topics: Classification},
	{Head: "match protocol", Key: "match other", Args: `[a-z_]+`, Topics: Classification},
	{Head: "match ip rtp", Key: "match other", Args: `[\d, -]+`, Topics: Classification},
	{Head: "match ip roce", Key: "match more", Args: `[\d, -]+`, Topics: Classification},
	{Head: "match", Key: "match more", Args: `(?:vlan|packet length|ecn|mac access-group) [\w, -]+`, Topics: Classification},
})

// conditionOf returns what a ClassMap selects of RoCE over IPv4.
func (b *Builder) conditionOf(root, classMap *Section, matchAll bool) Condition {
	condition, ok := b.conditions[classMap]
	if !ok {
		condition = readCondition(root, classMap, matchAll)
		b.conditions[classMap] = condition
	}
	return condition
}

func readCondition(root, classMap *Section, matchAll bool) Condition {
	var conditions []Condition
	dscps := classMap.Listed("match dscp")
	for precedence := range classMap.Listed("match precedence").All() {
		dscps |= 0xff << (8 * precedence)
	}
	if dscps != 0 {
		conditions = append(conditions, Condition{DSCP: Exactly(dscps)})
	}
	if pcps := classMap.Listed("match cos"); pcps != 0 {
		conditions = append(conditions, Condition{PCP: Exactly(pcps)})
	}
	lists := map[string]bool{}
	for _, line := range classMap.All("match acl") {
		lists[line.Name(0)] = !line.No
	}
	for name, inForce := range lists {
		if inForce {
			conditions = append(conditions, accessListCondition(root, name))
		}
	}
	if classMap.Get("match more") != nil {
		conditions = append(conditions, Undecidable)
	}
	if classMap.Get("match other") != nil {
		conditions = append(conditions, Condition{})
	}
	if matchAll {
		return AllOf(conditions)
	}
	return AnyOf(conditions)
}

// IsDefaultClass reports whether a policy's class is the one for all other packets.
func IsDefaultClass(class *Section) bool { return strings.EqualFold(class.Name, "class-default") }

// OrderedClasses returns a policy-map's classes in the order in which they are
// tried: that of their creation, but for those made with `insert-before`.
func OrderedClasses(policyMap *Section) (ordered []*Section) {
	for _, class := range policyMap.Children("class") {
		at := len(ordered)
		if _, next, ok := strings.Cut(class.Opener.Source.What, " insert-before "); ok {
			if found := slices.IndexFunc(ordered, func(s *Section) bool { return s.Name == strings.TrimPrefix(next, "type qos ") }); found >= 0 {
				at = found
			}
		}
		ordered = slices.Insert(ordered, at, class)
	}
	return ordered
}

// builtInClasses need no class-map, and select no RoCE of themselves.
var builtInClasses = []string{"class-fcoe", "class-iscsi", "class-trust"}

// ReadPolicy returns the rules of a policy-map whose sections "class" name
// class-maps of the given kind, and give the class with the setting set. MatchAll
// is how a class-map combines its lines if it does not say.
func (b *Builder) ReadPolicy(p *Port, root, policyMap *Section, kind, set string, matchAll bool) Policy {
	var policy, last Policy
	for _, class := range OrderedClasses(policyMap) {
		p.Doubt(class.Doubts()...)
		if slices.Contains(builtInClasses, class.Name) && root.Child(kind, class.Name) == nil {
			continue
		}
		if IsDefaultClass(class) {
			last = Policy{{Everything, class.Get(set).Class(0)}}
		} else if classMap := b.Follow(p, root, kind, class.Opener, Classification); classMap != nil {
			how := classMap.Opener.Word(0)
			policy = append(policy, Rule{b.conditionOf(root, classMap, how == "match-all" || (how == "" && matchAll)), class.Get(set).Class(0)})
		}
	}
	return append(policy, last...)
}
