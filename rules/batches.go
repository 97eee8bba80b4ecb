package rules

import (
	"maps"
	"slices"
	"sync"

	"github.com/rocevet/rocevet/internal/fabric/parallel"
)

// batchSize is how many subjects are judged in turn. It is a variable for the tests' sake.
var batchSize = 8

// tasks returns the checks that do not depend on each other's findings.
func (a *audit) tasks() (tasks []func(*audit)) {
	for _, t := range topics {
		tasks = append(tasks, t.across...)
	}
	return slices.Concat(inBatches(a.model.Devices, (*audit).judgeDevice), inBatches(a.model.Links, (*audit).judgeLink), tasks)
}

func inBatches[Subject any](subjects []Subject, judge func(*audit, Subject)) (tasks []func(*audit)) {
	for batch := range slices.Chunk(subjects, batchSize) {
		tasks = append(tasks, func(a *audit) {
			for _, subject := range batch {
				judge(a, subject)
			}
		})
	}
	return tasks
}

// runAll runs a fleet's tasks side by side, with the result that running them in turn would have.
func (a *audit) runAll(tasks []func(*audit)) {
	if len(a.model.Devices) <= batchSize {
		for _, task := range tasks {
			task(a)
		}
		return
	}
	spareFindings := sync.Pool{New: func() any { return &[]Finding{} }} // a list that grows leaves twice its size behind
	// The last tasks are the longest, so they start first.
	parts := parallel.Map(len(tasks), func(i int) *audit {
		part := &audit{view: a.view, answered: map[deviceRule]bool{}, result: Result{Coverage: Coverage{Statuses: map[Status]int{}}}}
		room := spareFindings.Get().(*[]Finding)
		part.result.Findings = (*room)[:0]
		tasks[len(tasks)-1-i](part)
		*room, part.result.Findings = part.result.Findings, slices.Clone(part.result.Findings)
		spareFindings.Put(room)
		return part
	})
	findings := 0
	for _, part := range parts {
		findings += len(part.result.Findings)
	}
	a.result.Findings = slices.Grow(a.result.Findings, findings)
	for _, part := range slices.Backward(parts) {
		a.absorb(part)
	}
}

// absorb adds what a task has reported to another audit.
func (a *audit) absorb(part *audit) {
	maps.Copy(a.answered, part.answered)
	a.sawTraffic = a.sawTraffic || part.sawTraffic
	a.result.Findings = append(a.result.Findings, part.result.Findings...)
	a.result.Coverage.Links += part.result.Coverage.Links
	for status, count := range part.result.Coverage.Statuses {
		a.result.Coverage.Statuses[status] += count
	}
	for _, what := range part.result.Coverage.NotSeen {
		a.notSeen(what)
	}
	for _, topic := range part.result.Coverage.NotChecked {
		a.notChecked(topic)
	}
}
