package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"loam/internal/state/backend/objects"
	"loam/internal/state/backend/retry"
)

type object struct {
	*bucket
	key  string
	tags *string
}

// customerKey returns the three headers of SSE-C. As in the reference tools, a key counts only with encrypt = true.
func (b *bucket) customerKey() (algorithm, key, digest *string) {
	if !b.Encrypt || b.CustomerKey == "" {
		return nil, nil, nil
	}
	raw, _ := base64.StdEncoding.DecodeString(b.CustomerKey) // checked with the configuration
	sum := md5.Sum(raw)
	return new("AES256"), &b.CustomerKey, new(base64.StdEncoding.EncodeToString(sum[:]))
}

func (o object) Get(ctx context.Context) (objects.Content, error) {
	in := &s3.GetObjectInput{Bucket: &o.Bucket, Key: &o.key}
	in.SSECustomerAlgorithm, in.SSECustomerKey, in.SSECustomerKeyMD5 = o.customerKey()
	out, err := o.client.GetObject(ctx, in)
	if err != nil {
		return objects.Content{}, o.explain("read", o.key, err)
	}
	defer out.Body.Close()
	o.sawVersion(o.key, out.VersionId)
	content := objects.Content{Version: objects.Version(aws.ToString(out.ETag))}
	content.Data, err = io.ReadAll(out.Body)
	if err != nil {
		return objects.Content{}, retry.Passing(o.explain("read", o.key, err))
	}
	if now, ok := awsmiddleware.GetServerTime(out.ResultMetadata); ok && out.LastModified != nil {
		content.Age = now.Sub(*out.LastModified)
	}
	return content, nil
}

func (o object) Put(ctx context.Context, data []byte, condition objects.Version) (objects.Version, error) {
	in := &s3.PutObjectInput{Bucket: &o.Bucket, Key: &o.key, Body: bytes.NewReader(data), ContentType: new("application/json"),
		ACL: types.ObjectCannedACL(o.ACL), Tagging: o.tags}
	if !o.SkipChecksum {
		// Left to the SDK, it would follow a chunked body over HTTPS, which many stores like S3 reject.
		sum := sha256.Sum256(data)
		in.ChecksumAlgorithm, in.ChecksumSHA256 = types.ChecksumAlgorithmSha256, new(base64.StdEncoding.EncodeToString(sum[:]))
	}
	in.SSECustomerAlgorithm, in.SSECustomerKey, in.SSECustomerKeyMD5 = o.customerKey()
	if o.Encrypt && o.KMSKey != "" {
		in.ServerSideEncryption, in.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &o.KMSKey
	} else if o.Encrypt && o.CustomerKey == "" {
		in.ServerSideEncryption = types.ServerSideEncryptionAes256
	}
	if condition == objects.Absent {
		in.IfNoneMatch = new("*")
	} else {
		in.IfMatch = optional(string(condition))
	}
	out, err := o.client.PutObject(ctx, in)
	if err != nil {
		err = o.explain("write", o.key, err)
		if errors.Is(err, objects.ErrMissing) { // how If-Match meets a deleted object
			err = objects.ErrConflict
		}
		return "", err
	}
	o.sawVersion(o.key, out.VersionId)
	return objects.Version(aws.ToString(out.ETag)), nil
}

func (o object) Delete(ctx context.Context, condition objects.Version) error {
	_, err := o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.Bucket, Key: &o.key, IfMatch: optional(string(condition))})
	return o.explain("delete", o.key, err)
}

// explain names the object in an error, and sorts the error by what the caller can do about it.
func (b *bucket) explain(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	failed := fmt.Sprintf("cannot %s s3://%s/%s", verb, b.Bucket, key)
	answer, answered := errors.AsType[smithy.APIError](err)
	if !answered {
		return fmt.Errorf("%s: %w", failed, err)
	}
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.HTTPStatusCode() == http.StatusMovedPermanently {
		region := response.Response.Header.Get("X-Amz-Bucket-Region")
		return fmt.Errorf("%s: the bucket is in another region: set region = %q", failed, region)
	}
	switch answer.ErrorCode() {
	case "NoSuchKey":
		return fmt.Errorf("%s: %w", failed, objects.ErrMissing)
	case "NoSuchBucket":
		return fmt.Errorf("%s: the bucket does not exist. Create it first, or correct the bucket argument", failed)
	case "PreconditionFailed":
		return fmt.Errorf("%s: %w", failed, objects.ErrConflict)
	case "NotImplemented":
		return unsupported{fmt.Errorf("%s: %w", failed, err)}
	case "ConditionalRequestConflict":
		return retry.Passing(fmt.Errorf("%s: %w", failed, err))
	case "AccessDenied":
		return fmt.Errorf("%s: %w: %s", failed, objects.ErrDenied, answer.ErrorMessage())
	}
	return fmt.Errorf("%s: %w", failed, err)
}

// unsupported is how some stores that resemble S3 answer a condition.
type unsupported struct{ error }

func (unsupported) Is(target error) bool {
	return target == objects.ErrConflict || target == errors.ErrUnsupported
}
