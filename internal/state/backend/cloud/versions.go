package cloud

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/hashicorp/go-tfe"

	"loam/internal/state/backend/retry"
)

// stateVersion is zero where a workspace has no state.
type stateVersion struct {
	ID         string
	Attributes struct {
		Status       tfe.StateVersionStatus
		Intermediate bool
		URL          string `json:"hosted-state-download-url"`
	}
}

var errMayNotRead = errors.New("the token may not read this workspace's state")

// latest returns the newest version of a workspace, which may be nil. One that was written under a lock is intermediate, and
// becomes current only when that is released. But the roots of an estate read each other before then.
func (o *organization) latest(ctx context.Context, r *record) (stateVersion, error) {
	switch {
	case r == nil:
		return stateVersion{}, nil
	case r.isOutputsOnly():
		return stateVersion{}, errMayNotRead
	case r.Attributes.Locked:
		if v, err := o.intermediate(ctx, r); v.ID != "" || err != nil {
			return v, err
		}
	}
	current, err := fetch[stateVersion](ctx, o.api, http.MethodGet, r.path("current-state-version"), nil)
	if !hasStatus(err, http.StatusNotFound) {
		return current.Data, err
	} else if r.Relationships.Current.Data.ID != "" { // a 404 also stands for a refusal, which must not pass for an empty state
		return stateVersion{}, errMayNotRead
	}
	return stateVersion{}, nil
}

// intermediate returns the newest finalized version, if that is not current yet.
func (o *organization) intermediate(ctx context.Context, r *record) (stateVersion, error) {
	list, err := fetch[[]stateVersion](ctx, o.api, http.MethodGet, "state-versions?filter[status]=finalized", &tfe.StateVersionListOptions{
		Organization: o.organization, Workspace: r.Attributes.Name, ListOptions: tfe.ListOptions{PageSize: 1},
	})
	switch {
	case hasStatus(err, http.StatusNotFound): // not every server lists them
	case err != nil:
		return stateVersion{}, err
	case len(list.Data) > 0 && list.Data[0].Attributes.Intermediate && list.Data[0].Attributes.Status == tfe.StateVersionFinalized:
		return list.Data[0], nil
	}
	return stateVersion{}, nil
}

func (o *organization) download(ctx context.Context, v stateVersion) ([]byte, error) {
	if v.ID == "" {
		return nil, nil
	}
	if v.Attributes.URL == "" {
		return nil, fmt.Errorf("the service does not give out the state version %s", v.ID)
	}
	data, err := call(ctx, func(ctx context.Context) ([]byte, error) { return o.api.StateVersions.Download(ctx, v.Attributes.URL) })
	switch {
	case err == nil && len(data) == 0:
		return nil, fmt.Errorf("the state version %s is empty", v.ID)
	case hasStatus(err, http.StatusNotFound) && v.Attributes.Intermediate: // an unlock deletes all of them but the last
		return nil, retry.Passing(err)
	}
	return data, err
}

// header is what the service is told of a state. An encrypted one shows all of it but the outputs.
type header struct {
	Serial  int64
	Lineage string
	Outputs map[string]output
}

func headerOf(data []byte) (h header) {
	_ = json.Unmarshal(data, &h) // whoever reads a damaged state reports it
	return h
}

// upload returns the new version's ID, once the service has finalized that.
func (o *organization) upload(ctx context.Context, r *record, data []byte, next, over *sighting) (string, error) {
	options := tfe.StateVersionCreateOptions{Serial: &next.Serial, Lineage: &next.Lineage, MD5: new(hex.EncodeToString(next.sum[:]))}
	// A push or a migration may break the rules for serial and lineage. Every other write leaves the service to check them too.
	if over.Lineage != "" && next.Lineage != over.Lineage || over.Serial > 0 && next.Serial <= over.Serial {
		options.Force = new(true)
	}
	if next.Outputs != nil {
		options.JSONStateOutputs = new(base64.StdEncoding.EncodeToString(published(next.Outputs)))
	}
	v, err := call(ctx, func(ctx context.Context) (*tfe.StateVersion, error) {
		v, err := o.api.StateVersions.Upload(ctx, r.ID, tfe.StateVersionUploadOptions{StateVersionCreateOptions: options, RawState: data})
		if errors.Is(err, tfe.ErrStateVersionUploadNotSupported) {
			options.State = new(base64.StdEncoding.EncodeToString(data))
			return o.api.StateVersions.Create(ctx, r.ID, options)
		}
		return v, err
	})
	if hasStatus(err, http.StatusNotFound) {
		return "", errors.New("the token may not write this workspace's state")
	} else if err != nil {
		return "", err
	}
	return v.ID, o.awaitFinal(ctx, v)
}

func (o *organization) awaitFinal(ctx context.Context, v *tfe.StateVersion) error {
	if v.Status == "" || v.Status == tfe.StateVersionFinalized {
		return nil
	}
	err := retry.Patient().Do(ctx, func(ctx context.Context) error {
		now, err := call(ctx, func(ctx context.Context) (*tfe.StateVersion, error) { return o.api.StateVersions.Read(ctx, v.ID) })
		switch {
		case err != nil || now.Status == tfe.StateVersionFinalized:
			return err
		case now.Status == tfe.StateVersionPending:
			return retry.Passing(errors.New("it is still pending"))
		}
		return fmt.Errorf("it is %s", now.Status)
	})
	if err != nil {
		return fmt.Errorf("the service has not finalized the state version %s: %s", v.ID, err.Error()) // patience is at its end
	}
	return nil
}
