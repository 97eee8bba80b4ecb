package exporter

import (
	"sync"

	"github.com/prometheus/procfs"
)

var (
	processCPU   = metric{"process_cpu_seconds_total", "Total user and system CPU time spent in seconds."}
	processRSS   = metric{"process_resident_memory_bytes", "Resident memory size in bytes."}
	processFiles = metric{"process_open_fds", "Number of open file descriptors."}
	processStart = metric{"process_start_time_seconds", "Start time of the process since unix epoch in seconds."}
)

var self = sync.OnceValues(procfs.Self)

var startTime = sync.OnceValues(func() (float64, error) {
	process, err := self()
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	if err != nil {
		return 0, err
	}
	return stat.StartTime()
})

// processUsage returns what /proc says of this process, if there is one.
// client_golang's collector would also parse the network's statistics and the
// limits at each scrape.
func processUsage() families {
	f := families{}
	process, err := self()
	if err != nil {
		return f
	}
	if stat, err := process.Stat(); err == nil {
		f.add(processCPU, nil, stat.CPUTime())
		f.add(processRSS, nil, float64(stat.ResidentMemory()))
	}
	if open, err := process.FileDescriptorsLen(); err == nil {
		f.add(processFiles, nil, float64(open))
	}
	if started, err := startTime(); err == nil {
		f.add(processStart, nil, started)
	}
	return f
}
