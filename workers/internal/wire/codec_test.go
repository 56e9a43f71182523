package wire

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/host"
	"loam/internal/project"
	"loam/internal/value"
	"loam/workers/internal/depot"
)

func depotIn(t *testing.T, dir string) *depot.Depot {
	here, _ := os.Getwd()
	environ := []string{depot.PlaceVariable + "=" + dir, depot.KeyVariable + "=the key of the golden files, no secret"}
	d, err := depot.Open(t.Context(), host.New(here, environ))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func samplePage() Page {
	at := addr.Instance{Key: addr.IntKey(1)}
	at.Module, at.Resource = addr.ModuleInstance{}.Child("m", addr.StringKey("k")), addr.Resource{Type: "t", Name: "n"}
	end := &End{Diagnostics: diag.ErrorAt(hcl.Range{Filename: "main.tf", Start: hcl.InitialPos}, "Summary", "Detail.")}
	end.Order.Applies, end.Result.Roots = true, []plan.RootOutcome{{Name: "a", Totals: plan.Totals{Add: 1}}}
	return Page{Try: 1, Messages: []Message{
		{Root: "a", Dir: "a", Line: new("a line")},
		{Root: "a", Event: eventOf(event.Finished{Work: event.Work{Addr: at.Current(), Verb: event.Create}, Elapsed: time.Second})},
		{Question: &Question{project.Question{Text: "Go on?"}, 1}},
		{End: end},
	}}
}

// A feed outlives its run, so that of version 1 must keep opening.
func TestGoldenPage(t *testing.T) {
	page, err := Item[Page]("page-1").Read(t.Context(), depotIn(t, "testdata"))
	got, gotErr := Encode(page)
	want, wantErr := Encode(samplePage())
	if err := errors.Join(err, gotErr, wantErr); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the page is\n%s\nand not\n%s\n%v", got, want, err)
	}
}

func TestNewerItemsAreRefused(t *testing.T) {
	dir := t.TempDir()
	d := depotIn(t, dir)
	golden, err := os.ReadFile("testdata/page-1")
	err = errors.Join(err, d.Create(t.Context(), "wider", []byte(`{"Try": 1, "More": true}`)),
		os.WriteFile(filepath.Join(dir, "page-1"), bytes.Replace(golden, []byte("item 1"), []byte("item 2"), 1), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range []Item[Page]{"wider", "page-1"} {
		if _, err := item.Read(t.Context(), d); !errors.Is(err, depot.ErrUnreadable) {
			t.Errorf("%s gives %v", item, err)
		}
	}
}

func TestValuesKeepTheirMarksAndUnknowns(t *testing.T) {
	ctx, d, cell := t.Context(), depotIn(t, t.TempDir()), plan.Cell{Name: "local.x"}
	v := cty.ObjectVal(map[string]cty.Value{
		"unknown": cty.UnknownVal(cty.String).RefineNotNull(), "null": cty.NullVal(cty.DynamicPseudoType),
		"list": cty.ListVal([]cty.Value{cty.StringVal("a").Mark(value.Sensitive), cty.StringVal("b").Mark(value.Ephemeral)}),
		"big":  cty.MustParseNumberVal("123456789012345678901234567890").Mark(value.Hidden),
	})
	item := Item[engine.Applied]("applied")
	err := item.Create(ctx, d, engine.Applied{Drawn: plan.Drawn{cell: v}})
	got, readErr := item.Read(ctx, d)
	if err := errors.Join(err, readErr); err != nil || !got.Drawn[cell].RawEquals(v) {
		t.Errorf("got %#v, with %v", got.Drawn[cell], err)
	}
}
