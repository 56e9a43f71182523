package servers

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/testenv"
)

// AzureKey is the access key of the emulated storage account "loam".
const AzureKey = "bG9hbS10ZXN0LWtleQ=="

// azurite starts the emulator, with the container "states", and returns a handler that leads to it.
func azurite(t testing.TB) http.Handler {
	t.Helper()
	port := testenv.FreePort(t)
	cmd := exec.Command(testenv.Need(t, "azurite-blob"), "--blobHost", "127.0.0.1", "--blobPort", port,
		"--blobKeepAliveTimeout", "600", "--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent")
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "AZURITE_ACCOUNTS=loam:"+AzureKey)
	testenv.Serve(t, cmd, port)
	key, _ := container.NewSharedKeyCredential("loam", AzureKey) // the key is valid
	client, err := container.NewClientWithSharedKeyCredential("http://127.0.0.1:"+port+"/loam/states", key, nil)
	if err == nil {
		_, err = client.Create(t.Context(), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
}

func azureState(name string) Config {
	return Config{Type: "azurerm", Settings: Settings{
		"storage_account_name": cty.StringVal("loam"), "container_name": cty.StringVal("states"),
		"key": cty.StringVal(name + "/terraform.tfstate"), "access_key": cty.StringVal(AzureKey), "use_cli": cty.False,
	}}
}

// Azure starts Azurite. Only Loam can use its states, since they are reached by blob_endpoint.
func Azure(t testing.TB) Server {
	t.Helper()
	address := oneAtATime(t, azurite(t))
	return func(name string) Config {
		return azureState(name).With(Settings{"blob_endpoint": cty.StringVal(address + "/loam")})
	}
}

// AzureCloud starts Azurite as a private cloud that the reference tools can use too. A program needs
// the configuration's Env, and a system that honours SSL_CERT_FILE.
func AzureCloud(t testing.TB) Server {
	t.Helper()
	emulator, _ := url.Parse(oneAtATime(t, azurite(t)))
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(emulator))
	mux.HandleFunc("/metadata/endpoints", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name": "Test", "resourceManager": %[1]q, "microsoftGraphResourceId": %[1]q, "suffixes": {"storage": "azure.test"},
			"authentication": {"loginEndpoint": %[1]q, "audiences": [%[1]q], "tenant": "common", "identityProvider": "AAD"}}`,
			"https://"+r.Host+"/")
	})
	certificate, file := selfSigned(t, "loam.blob.azure.test")
	cloud := httptest.NewUnstartedServer(mux)
	cloud.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	cloud.StartTLS()
	t.Cleanup(cloud.Close)
	host := cloud.Listener.Addr().String()
	proxy := tunnel(t, host)
	return func(name string) Config {
		config := azureState(name).With(Settings{"metadata_host": cty.StringVal(host)})
		config.Env = []string{"HTTPS_PROXY=" + proxy, "NO_PROXY=127.0.0.1", "SSL_CERT_FILE=" + file}
		return config
	}
}

// tunnel starts an HTTPS proxy that leads only to host, whatever it is asked for.
func tunnel(t testing.TB, host string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		server, err := net.Dial("tcp", host)
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer server.Close()
			_, _ = io.Copy(server, client)
		}()
		_, _ = io.Copy(client, server)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// selfSigned returns a certificate for the names and for loopback, and a file that holds it.
func selfSigned(t testing.TB, names ...string) (tls.Certificate, string) {
	public, private, _ := ed25519.GenerateKey(nil) // the default source does not fail
	template := &x509.Certificate{DNSNames: names, IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	file := filepath.Join(t.TempDir(), "certificate.pem")
	if err == nil {
		err = os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, file
}
