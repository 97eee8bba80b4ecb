package exporter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/exporter-toolkit/web"
)

const (
	readTimeout  = 10 * time.Second
	writeTimeout = 30 * time.Second
	// idleTimeout outlasts the longest scrape interval that Prometheus can chart.
	idleTimeout   = 5 * time.Minute
	shutdownGrace = 3 * time.Second
)

// Handler returns the exporter's routes.
func (e *Exporter) Handler() http.Handler {
	gather := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		own, err := e.Gather()
		return append(processUsage().sorted(), own...), err
	})
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", compressed(promhttp.HandlerFor(gather,
		promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, DisableCompression: true})))
	routes.HandleFunc("GET /{$}", e.serveStatus)
	routes.HandleFunc("GET /report.json", e.serveReport)
	routes.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "running") })
	routes.HandleFunc("GET /-/ready", func(w http.ResponseWriter, _ *http.Request) {
		if e.judgementFor(w) != nil {
			fmt.Fprintln(w, "judging")
		}
	})
	return routes
}

// Server is a bound HTTP port.
type Server struct {
	listener  net.Listener
	webConfig string
}

// Listen binds an address. webConfig is exporter-toolkit's file of TLS and
// authentication settings, or empty for plain HTTP.
func Listen(address, webConfig string) (*Server, error) {
	if err := web.Validate(webConfig); err != nil {
		return nil, fmt.Errorf("--web-config %s: %w", webConfig, err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return &Server{listener, webConfig}, nil
}

// Addr returns the address that was bound.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Serve answers until ctx ends, and then lets the open requests finish.
func (s *Server) Serve(ctx context.Context, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(s.listener, server, &web.FlagConfig{WebConfigFile: &s.webConfig}, log) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
