package exporter

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"sync"

	"github.com/klauspost/compress/gzip"
)

var (
	offersGzip  = regexp.MustCompile(`(?i)\bgzip\b`)
	refusesGzip = regexp.MustCompile(`(?i)\bgzip\s*;\s*q=0(\.0*)?\s*(,|$)`)
)

// compressed packs a handler's answers with one fast compressor. promhttp's own
// costs five times the CPU, and a megabyte for each scraper that is waiting.
// The lock is not held while a client reads, so a slow one delays no other.
func compressed(handler http.Handler) http.Handler {
	var mu sync.Mutex
	packer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	pack := func(w http.ResponseWriter, r *http.Request) []byte {
		mu.Lock()
		defer mu.Unlock()
		var packed bytes.Buffer
		packer.Reset(&packed)
		handler.ServeHTTP(divertedBody{w, packer}, r)
		_ = packer.Close() // a Buffer takes any write
		return packed.Bytes()
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Accept-Encoding")
		if accepted := r.Header.Get("Accept-Encoding"); !offersGzip.MatchString(accepted) || refusesGzip.MatchString(accepted) {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(pack(w, r)) // fails only if the client has left
	})
}

type divertedBody struct {
	http.ResponseWriter
	body io.Writer
}

func (d divertedBody) Write(data []byte) (int, error) { return d.body.Write(data) }
