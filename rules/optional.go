package rules

import "slices"

// optional marks an unknown as being about a topic, such as "routes", that a host can be ready without. Unless the
// profile requires the rule, or all findings are asked for, it is only counted, and reports name all such topics in one line.
func (o outcome) optional(topic string) outcome {
	o.topic = topic
	return o
}

// isOptional reports whether an outcome is an optional unknown, and then lists its topic as not checked.
func (a *audit) isOptional(o *outcome) bool {
	if o.status != Unknown || o.topic == "" || o.required {
		return false
	}
	a.notChecked(o.topic)
	return true
}

func (a *audit) notChecked(topic string) {
	coverage := &a.result.Coverage
	if at, listed := slices.BinarySearch(coverage.NotChecked, topic); !listed {
		coverage.NotChecked = slices.Insert(coverage.NotChecked, at, topic)
	}
}
