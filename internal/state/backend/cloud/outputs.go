package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/hashicorp/go-tfe"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/state/backend"
)

// output is one in a state, and also in json-state-outputs.
type output struct {
	Value     json.RawMessage `json:"value"`
	Type      json.RawMessage `json:"type"`
	Sensitive bool            `json:"sensitive"`
	Hidden    bool            `json:"loam_hidden,omitempty"`
}

// published returns json-state-outputs. What Loam hides is sensitive there, so that the service's pages hide it too.
func published(outputs map[string]output) []byte {
	all := map[string]output{}
	for name, o := range outputs {
		all[name] = output{Value: o.Value, Type: o.Type, Sensitive: o.Sensitive || o.Hidden}
	}
	encoded, _ := json.Marshal(all) // it was JSON before
	return encoded
}

// servedOutput is one as the API gives it.
type servedOutput struct {
	ID         string
	Attributes struct {
		Name      string
		Sensitive bool
		Value     json.RawMessage
		Type      json.RawMessage `json:"detailed-type"`
	}
}

func (o *organization) outputs(ctx context.Context, name string) ([]byte, error) {
	full, err := o.Full(name)
	if err != nil {
		return nil, err
	}
	r, err := o.find(ctx, full)
	if r == nil {
		return nil, err
	}
	var served []servedOutput
	err = everyPage(func(page tfe.ListOptions) (int, error) {
		list, err := fetch[[]servedOutput](ctx, o.api, http.MethodGet, r.path("current-state-version-outputs"), &page)
		served = append(served, list.Data...)
		return list.Meta.Pagination.NextPage, err
	})
	switch {
	case err != nil && !hasStatus(err, http.StatusNotFound):
		return nil, err
	case len(served) == 0 && r.Relationships.Current.Data.ID == "":
		return nil, nil
	case err != nil:
		return nil, errors.New("the token may read neither this workspace's state nor its outputs")
	case len(served) == 0:
		return nil, backend.ErrNoOutputs
	}
	all := map[string]output{}
	for _, s := range served {
		if all[s.Attributes.Name], err = o.complete(ctx, s); err != nil {
			return nil, fmt.Errorf("output %q: %w", s.Attributes.Name, err)
		}
	}
	return json.Marshal(struct {
		Version int               `json:"version"`
		Outputs map[string]output `json:"outputs"`
	}{4, all})
}

// complete adds a sensitive value, which lists leave out, and the type, which old versions lack.
func (o *organization) complete(ctx context.Context, s servedOutput) (output, error) {
	whole := output{Value: s.Attributes.Value, Type: s.Attributes.Type, Sensitive: s.Attributes.Sensitive}
	if whole.Sensitive {
		shown, err := fetch[servedOutput](ctx, o.api, http.MethodGet, "state-version-outputs/"+url.PathEscape(s.ID), nil)
		if err != nil {
			return whole, err
		}
		if whole.Value = shown.Data.Attributes.Value; isNull(whole.Value) {
			return whole, errors.New("the service withholds its value")
		}
	}
	if !isNull(whole.Type) {
		return whole, nil
	}
	implied, err := ctyjson.ImpliedType(whole.Value)
	if err == nil {
		whole.Type, err = ctyjson.MarshalType(implied)
	}
	return whole, err
}

func isNull(v json.RawMessage) bool { return len(v) == 0 || string(v) == "null" }
