package depot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
)

// bucket is a place in S3, or in a store like it that honours If-None-Match.
type bucket struct {
	client       *s3.Client
	name, prefix string
}

// openBucket signs in as the process's environment says, unless the URL names a profile.
func openBucket(ctx context.Context, where string) (*bucket, error) {
	errForm := errors.New(PlaceVariable + " must be a folder or s3://BUCKET/PREFIX, which may end in ?region=, ?profile= and ?endpoint=")
	parsed, err := url.Parse(where)
	if err != nil || parsed.Scheme != "s3" || parsed.Host == "" || parsed.User != nil {
		return nil, errForm
	}
	query := parsed.Query()
	for name := range query {
		if !slices.Contains([]string{"region", "profile", "endpoint"}, name) {
			return nil, errForm
		}
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(query.Get("region")),
		config.WithSharedConfigProfile(query.Get("profile")), config.WithBaseEndpoint(query.Get("endpoint")))
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = o.BaseEndpoint != nil, true
		o.Retryer = retry.AddWithErrorCodes(retry.AddWithMaxAttempts(retry.NewStandard(), 6), "ConditionalRequestConflict")
	})
	return &bucket{client, parsed.Host, strings.Trim(parsed.Path, "/")}, nil
}

func (b *bucket) key(name string) *string { return new(path.Join(b.prefix, name)) }

func (b *bucket) create(ctx context.Context, name string, data []byte) error {
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &b.name, Key: b.key(name), Body: bytes.NewReader(data), IfNoneMatch: new("*"),
	})
	return translate(name, err)
}

func (b *bucket) read(ctx context.Context, name string) ([]byte, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(name)})
	if err != nil {
		return nil, translate(name, err)
	}
	defer object.Body.Close()
	return io.ReadAll(object.Body)
}

func translate(name string, err error) error {
	if failure, ok := errors.AsType[smithy.APIError](err); ok && failure.ErrorCode() == "NoSuchKey" {
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	} else if ok && failure.ErrorCode() == "PreconditionFailed" {
		return fmt.Errorf("%s: %w", name, fs.ErrExist)
	}
	return err
}

// eachPage gives at most a thousand keys at a time, which is also the most that one request deletes.
func (b *bucket) eachPage(ctx context.Context, folder string, use func([]types.Object) error) error {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: new(*b.key(folder) + "/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err == nil && len(page.Contents) > 0 {
			err = use(page.Contents)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bucket) list(ctx context.Context, folder string) (names []string, err error) {
	err = b.eachPage(ctx, folder, func(objects []types.Object) error {
		for _, object := range objects {
			names = append(names, path.Base(*object.Key))
		}
		return nil
	})
	slices.Sort(names) // a directory bucket lists in no order
	return names, err
}

func (b *bucket) remove(ctx context.Context, name string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: b.key(name)})
	return err
}

func (b *bucket) removeAll(ctx context.Context, folder string) error {
	return b.eachPage(ctx, folder, func(objects []types.Object) error {
		doomed := &types.Delete{Quiet: new(true)}
		for _, object := range objects {
			doomed.Objects = append(doomed.Objects, types.ObjectIdentifier{Key: object.Key})
		}
		reply, err := b.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &b.name, Delete: doomed})
		if err == nil && len(reply.Errors) > 0 {
			return fmt.Errorf("%d objects in %s could not be deleted", len(reply.Errors), folder)
		}
		return err
	})
}
