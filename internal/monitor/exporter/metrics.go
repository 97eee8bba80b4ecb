package exporter

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"strconv"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

var (
	readyMetric   = declare(Verdicts, "roce_ready", "1 while the verdict is ready.")
	verdictMetric = declare(Verdicts, "roce_verdict", "1 for the present verdict: ready, not-ready or incomplete.", "verdict")
	ruleStatus    = declare(Verdicts, "roce_rule_status", "1 for each rule's present status on a port, or on the host if netdev is empty.",
		"rule", "netdev", "status")
	staleMetric = declare(Verdicts, "roce_stale", "1 while no sample has ended for three intervals.")
	sampleTime  = declare(Verdicts, "roce_sample_timestamp_seconds", "When the last sample ended.")
	sampleEvery = declare(Verdicts, "roce_sample_interval_seconds", "The time between two samples.")
	profileInfo = declare(Verdicts, "roce_profile_info", "The profile in use, with its RoCE DSCP and priority.", "name", "revision",
		"digest", "dscp", "priority")
	profileReload = declare(Verdicts, "roce_profile_last_reload_successful", "0 while the old profile stays because a reload failed.")
	buildInfo     = declare(Verdicts, "roce_build_info", "The release of rocevet.", "version")
	readSuccess   = declare(Verdicts, "roce_collector_success", "1 if the collector's last read succeeded and is not stale.", "collector", "device")
	readDuration  = declare(Verdicts, "roce_collector_duration_seconds", "How long the collector's last read took.", "collector", "device")
	readAge       = declare(Verdicts, "roce_collector_data_age_seconds", "The time since the collector last read its data.", "collector", "device")
)

// Gather implements prometheus.Gatherer. It never fails.
func (e *Exporter) Gather() ([]*dto.MetricFamily, error) {
	j, stale := e.fresh()
	f := families{}
	maps.Copy(f, j.series)
	f.add(readyMetric, nil, oneIf(j.Verdict() == rules.Ready))
	f.addVerdict(verdictMetric, nil, j.Verdict())
	f.add(staleMetric, nil, oneIf(stale))
	if !j.At.IsZero() {
		f.add(sampleTime, nil, float64(j.At.UnixMilli())/1000)
	}
	f.add(sampleEvery, nil, e.options.Interval.Seconds())
	f.add(buildInfo, labels{}.with("version", e.options.Release), 1)
	f.add(profileReload, nil, oneIf(!e.reloadFailed.Load()))
	if j.Result == nil {
		profile := e.profile.Load()
		f.addProfile(profile, profile.Digest())
	}
	for _, read := range j.Reads {
		about := labels{}.with("collector", read.Collector).withKnown("device", read.Device)
		f.add(readSuccess, about, oneIf(read.Err == nil && !stale))
		f.add(readDuration, about, read.Duration.Seconds())
		if !read.At.IsZero() {
			f.add(readAge, about, e.now().Sub(read.At).Seconds())
		}
	}
	return f.sorted(), nil
}

// WriteText writes the metrics as node_exporter's textfile collector reads
// them. Data ages are left out, since in a file they would not grow.
func (e *Exporter) WriteText(w io.Writer) error {
	gathered, _ := e.Gather()
	for _, family := range gathered {
		if name := family.GetName(); name == readAge.name || name == staleMetric.name {
			continue
		}
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

// describe returns the series that change only with a sample.
func (e *Exporter) describe(j *Judgement) families {
	f := families{}
	systems := systemLabels(j.Model)
	shown := j.Profile
	if len(j.Model.Devices) == 1 {
		shown = shown.For(j.Model.Devices[0])
	}
	f.addProfile(shown, j.Result.Profile.Digest)
	f.addRules(j, systems)
	f.addStorage(j, systems)
	f.addSystemVerdicts(j.Result, systems)
	f.addPeers(j.Model, systems)
	f.addStorms(j.Result, systems)
	if e.options.VerdictsOnly {
		return f
	}
	unjudged := map[[2]string]bool{}
	for _, port := range j.Result.Coverage.OutOfScope {
		unjudged[[2]string{port.Device, port.Port}] = true
	}
	for _, d := range j.Model.Devices {
		counted := map[*fabric.Feed]bool{}
		for _, p := range d.Ports {
			if !unjudged[[2]string{d.Name, p.Name}] {
				about := port{p, systems[d.Name]}
				f.addSettings(about, j.Profile.For(d))
				f.addCounters(about, e.totals.at(j.At), counted)
			}
		}
	}
	e.totals.forget(j.At)
	return f
}

func (f families) addProfile(profile *profiles.Profile, digest string) {
	f.add(profileInfo, labels{}.with("name", profile.Name).with("digest", digest).
		with("revision", strconv.Itoa(cmp.Or(profile.Revision, profiles.NewestRevision()))).
		with("dscp", fmt.Sprint(profile.RoCE.DSCP)).with("priority", profile.RoCE.Priority.String()), 1)
}

// systemLabels gives each device's value of the label "system". It is empty for
// the only host, whose series are thus the same with and without its switch.
func systemLabels(model *fabric.Fabric) map[string]string {
	systems := map[string]string{}
	var hosts []string
	for _, d := range model.Devices {
		systems[d.Name] = d.Name
		if d.Kind == fabric.Host {
			hosts = append(hosts, d.Name)
		}
	}
	if len(hosts) == 1 {
		systems[hosts[0]] = ""
	}
	return systems
}

func (f families) addRules(j *Judgement, systems map[string]string) {
	type subject struct{ rule, system, netdev string }
	type graded struct {
		subject
		status rules.Status
	}
	subjects := make([]graded, 0, len(j.Result.Findings))
	places := make(map[subject]int, len(j.Result.Findings))
	for i := range j.Result.Findings {
		finding := &j.Result.Findings[i]
		about := subject{rule: finding.Rule}
		// The subjects of a capture are its connections, which have no bound.
		if system, isDevice := systems[finding.Device]; isDevice {
			about.system, about.netdev = system, finding.Port
		}
		if at, seen := places[about]; !seen {
			places[about], subjects = len(subjects), append(subjects, graded{about, finding.Status})
		} else if finding.Status.Compare(subjects[at].status) > 0 {
			subjects[at].status = finding.Status
		}
	}
	netdev, rule, status := newPairs("netdev"), newPairs("rule"), newPairs("status")
	for _, about := range subjects {
		f.add(ruleStatus, labels{netdev.of(about.netdev), rule.of(about.rule), status.of(string(about.status))}.withKnown("system",
			about.system), 1)
	}
}
