package exporter

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAScrapeIsPackedOnlyOnRequest(t *testing.T) {
	r := newRig(t)
	r.Sample(t.Context())
	handler := r.Handler()
	for accepted, packed := range map[string]bool{"": false, "zstd": false, "gzip;q=0, br": false, "gzip": true, "br, GZIP;q=0.5": true} {
		request, response := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", accepted)
		handler.ServeHTTP(response, request)
		var body io.Reader = response.Body
		if packed {
			body = must(gzip.NewReader(body))
		}
		if (response.Header().Get("Content-Encoding") == "gzip") != packed || !strings.Contains(string(must(io.ReadAll(body))), "\nroce_ready 1\n") {
			t.Errorf("%q: a wrong answer, with %v", accepted, response.Header())
		}
	}
}
