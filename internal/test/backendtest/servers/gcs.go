package servers

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/zclconf/go-cty/cty"
)

// GCS starts fake-gcs-server in this process, with the bucket "states".
func GCS(t testing.TB) Server {
	t.Helper()
	var emulator http.Handler // it must be told its own address
	address := oneAtATime(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { emulator.ServeHTTP(w, r) }))
	fake, err := fakestorage.NewServerWithOptions(fakestorage.Options{
		NoListener: true, Scheme: "http", ExternalURL: address, PublicHost: strings.TrimPrefix(address, "http://"),
	})
	if err != nil {
		t.Fatal(err)
	}
	fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "states"})
	emulator = fake.HTTPHandler()
	return func(name string) Config {
		return Config{Type: "gcs", Settings: Settings{
			"bucket": cty.StringVal("states"), "prefix": cty.StringVal(name),
			"access_token": cty.StringVal("test"), "storage_custom_endpoint": cty.StringVal(address + "/storage/v1/b"),
		}}
	}
}
