// Package labtest tries the exporter, its alerts and its dashboard with a real
// Prometheus, and measures it against node_exporter. It has only tests.
package labtest
