package exporter

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// secured returns a web configuration for the user alice, and a client that trusts its certificate.
func secured(t *testing.T, password string) (string, *http.Client) {
	donor := httptest.NewTLSServer(nil)
	t.Cleanup(donor.Close)
	pair, folder := donor.TLS.Certificates[0], t.TempDir()
	for name, content := range map[string][]byte{
		"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		"key.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))}),
		"web.yaml": append([]byte("tls_server_config: {cert_file: cert.pem, key_file: key.pem}\nbasic_auth_users:\n  alice: "),
			must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost))...),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, "web.yaml"), donor.Client()
}

func TestTLSAndAuthentication(t *testing.T) {
	config, client := secured(t, "right")
	server := must(Listen("127.0.0.1:0", config))
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, newRig(t).Handler(), slog.New(slog.DiscardHandler)) }()
	for prefix, want := range map[string]int{
		"https://alice:right@": http.StatusOK, "https://alice:wrong@": http.StatusUnauthorized,
		"https://": http.StatusUnauthorized, "http://alice:right@": http.StatusBadRequest,
	} {
		response, err := client.Get(prefix + server.Addr().String() + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s gave %d, want %d", prefix, response.StatusCode, want)
		}
	}
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestAWebConfigWithoutItsKeyIsRefused(t *testing.T) {
	config, _ := secured(t, "right")
	if err := os.Remove(filepath.Join(filepath.Dir(config), "key.pem")); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen("127.0.0.1:0", config); err == nil || !strings.Contains(err.Error(), "key.pem") {
		t.Errorf("got %v", err)
	}
}
