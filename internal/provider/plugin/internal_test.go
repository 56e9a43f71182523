package plugin

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"

	"loam/internal/addr"
	"loam/internal/host"
	"loam/internal/provider/plugin/wire"
	"loam/internal/test/testenv"
)

func TestOnlyAProviderThatStartsNothingHasItsLogsSwitchedOff(t *testing.T) {
	real := func(name string) string {
		return testenv.ProviderPath(t, testenv.RealMirror(t), "registry.terraform.io/hashicorp/"+name)
	}
	cache := t.TempDir()
	for _, test := range []struct {
		program, given string
		off            bool
	}{
		{real("null"), "A=1", true},
		{real("null"), "TF_LOG=OFF TF_LOG_PATH=x TF_LOG_CORE=", true},
		{real("null"), "TF_LOG=debug", false},
		{real("null"), "TF_LOG_PROVIDER=trace", false},
		{real("external"), "A=1", false},
		{real("aws"), "A=1", false},
		{"testdata/v1.schema", "A=1", false},
	} {
		given := strings.Fields(test.given)
		// A second package of the same hash is not searched, so it need not exist.
		for _, path := range []string{test.program, filepath.Join("absent", filepath.Base(test.program))} {
			got := providerHost(host.New("", given), addr.Provider{Type: "google-beta"}, Package{path, "h1:" + test.program}, cache)
			if test.off && got.Getenv("TF_LOG_PROVIDER_GOOGLE_BETA") != "off" || !test.off && !slices.Equal(got.Environ(), given) {
				t.Errorf("%s with %q gets %q", path, given, got.Environ())
			}
		}
	}
	replaced := Package{filepath.Join("absent", filepath.Base(real("null"))), "h1:other"}
	if !replaced.mayStartPrograms(cache) {
		t.Error("the answer for one package was taken for another")
	}
}

func TestStderrLeavesOutLogs(t *testing.T) {
	for given, want := range map[string]string{
		"{\"@message\":\"secret\"}\ncannot go on\n":                                 "cannot go on",
		"2020/01/01 10:00:00 [DEBUG] request:\nsecret\n":                            "",
		"noise\n[DEBUG] secret\nsecret\npanic: boom\n[DEBUG] secret\ngoroutine 1\n": "panic: boom\ngoroutine 1",
		"first\n" + strings.Repeat("x\n", keptLines):                                strings.Repeat("\nx", keptLines)[1:],
	} {
		var tail stderrTail
		for piece := range slices.Chunk([]byte(given), 7) {
			_, _ = tail.Write(piece)
		}
		if got, _ := tail.report(); got != want {
			t.Errorf("%q: got %q", given, got)
		}
	}
}

func TestParseReattach(t *testing.T) {
	const server = `{"Protocol": "grpc", "Addr": {"Network": "unix", "String": "s"}}`
	servers, err := parseReattach(`{"a": ` + server + `, "registry.terraform.io/-/a": ` + server + `}`)
	public := addr.Provider{Host: addr.OpenTofuHost, Namespace: "hashicorp", Type: "a"}
	if err != nil || len(servers) != 2 || servers[public].ProtocolVersion != 5 {
		t.Errorf("got %v, %v", slices.Collect(maps.Keys(servers)), err)
	}
	for _, bad := range []string{`{`, `{"a/b/c/d": ` + server + `}`, `{"a": {"Protocol": "netrpc"}}`, `{"a": {"Protocol": "grpc"}}`} {
		f := NewFactory(Options{Host: host.New("", []string{"TF_REATTACH_PROVIDERS=" + bad})})
		_, err := f.Schema(t.Context(), addr.Provider{})
		if err == nil || !strings.Contains(err.Error(), "TF_REATTACH_PROVIDERS is invalid") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestCacheFormat(t *testing.T) {
	golden, file := cacheFile("testdata/v1.schema"), cacheFile(filepath.Join(t.TempDir(), "schema"))
	raw, ok := golden.read()
	if !ok {
		t.Fatal("the golden file is a miss")
	}
	if s, err := raw.decode(); err != nil || s.Lookup(addr.Managed, "fake_object").Identity.Attributes["id"].Type != cty.String {
		t.Fatal(s, err)
	}
	if err := file.write(raw); err != nil {
		t.Fatal(err)
	}
	want, _ := os.ReadFile(string(golden))
	if got, _ := os.ReadFile(string(file)); !slices.Equal(got, want) {
		t.Error("the format has changed: give it a new version")
	}
}

func TestCacheIsBounded(t *testing.T) {
	options := Options{CacheDir: t.TempDir()}
	for i := range keptSchemas + 3 {
		types, _ := proto.Marshal(protoadapt.MessageV2Of(&wire.GetProviderSchemaResponse{Provider: &wire.Schema{Version: int64(i)}}))
		if err := cacheFor(options, Package{Hash: strconv.Itoa(i)}).write(rawSchema{types: types}); err != nil {
			t.Fatal(err)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(options.CacheDir, "*.schema")); len(files) != keptSchemas {
		t.Errorf("%d schemas are kept", len(files))
	}
}

func TestDecodeOddReplies(t *testing.T) {
	decode := func(v *wire.DynamicValue, ty cty.Type) (cty.Value, error) {
		x := exchange{client: &client{connection: &connection{}}}
		got := x.decodeAs(v, ty)
		return got, x.err
	}
	if got, err := decode(&wire.DynamicValue{Json: []byte(`["a"]`)}, cty.Set(cty.String)); err != nil || got.LengthInt() != 1 {
		t.Errorf("JSON: got %#v, %v", got, err)
	}
	refined := cty.UnknownVal(cty.String).Refine().StringPrefixFull("arn:").NewValue()
	if got, err := decode(new(exchange).encodeAs(refined, cty.String), cty.String); err != nil || !got.RawEquals(refined) {
		t.Errorf("refined: got %#v, %v", got, err)
	}
	open := cty.Tuple([]cty.Type{cty.DynamicPseudoType, cty.DynamicPseudoType})
	mixed := new(exchange).encodeAs(cty.TupleVal([]cty.Value{cty.True, cty.Zero}), open)
	for _, ty := range []cty.Type{cty.List(cty.DynamicPseudoType), cty.String} {
		if got, err := decode(mixed, ty); err == nil || !got.IsNull() {
			t.Errorf("%#v: got %#v", ty, got)
		}
	}
}
