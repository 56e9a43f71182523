package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"

	"loam/internal/state/backend/gcs"
	"loam/internal/state/backend/retry"
)

type gcsBucket struct {
	objects *storage.ObjectsService
	name    string
}

// openGCS takes the URL's fragment as the object's generation.
func (f Fetcher) openGCS(ctx context.Context, u *url.URL) (object, error) {
	steps := strings.SplitN(u.Path, "/", 5)
	if !strings.HasSuffix(u.Host, ".googleapis.com") || len(steps) < 5 {
		return object{}, errors.New("the URL must have the form gcs::https://www.googleapis.com/storage/v1/BUCKET/KEY")
	}
	objects, err := gcs.SignIn(ctx, f.Host)
	return object{gcsBucket{objects, steps[3]}, steps[4], u.Fragment}, err
}

func (b gcsBucket) list(ctx context.Context, prefix string) (keys []string, err error) {
	err = persist(ctx, func() error {
		keys = nil
		return b.objects.List(b.name).Prefix(prefix).Fields("nextPageToken", "items(name)").Pages(ctx, func(page *storage.Objects) error {
			for _, item := range page.Items {
				keys = append(keys, item.Name)
			}
			return nil
		})
	})
	return keys, err
}

func (b gcsBucket) open(ctx context.Context, key, version string) (content io.ReadCloser, err error) {
	call := b.objects.Get(b.name, key).Context(ctx)
	if version != "" {
		generation, err := strconv.ParseInt(version, 10, 64)
		if err != nil {
			return nil, fmt.Errorf(`what follows "#" must be the number of a generation, not %q`, version)
		}
		call.Generation(generation)
	}
	err = persist(ctx, func() error {
		response, err := call.Download()
		if err == nil {
			content = response.Body
		}
		return err
	})
	return content, err
}

func reason(answer *googleapi.Error) string {
	return strings.TrimSuffix(cmp.Or(answer.Message, strings.TrimSpace(answer.Body), http.StatusText(answer.Code)), ".")
}

// persist repeats a request that fails for a passing reason, which Google's plain client does not.
func persist(ctx context.Context, request func() error) error {
	return retry.Patient().Do(ctx, func(context.Context) error { // a body outlives the attempt's context
		err := request()
		if answer, ok := errors.AsType[*googleapi.Error](err); ok {
			refusal := fmt.Errorf("the bucket answered %d: %s", answer.Code, reason(answer))
			return retry.IfStatus(answer.Code, answer.Header, refusal)
		}
		return retry.Transport(err)
	})
}
