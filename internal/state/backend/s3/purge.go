package s3

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// mostDeletions is the service's limit for one DeleteObjects.
const mostDeletions = 1000

func (b *bucket) sawVersion(key string, id *string) {
	if aws.ToString(id) != "" {
		b.versions.Store(key, id)
	}
}

func (b *bucket) takeVersion(key string) types.ObjectIdentifier {
	id, _ := b.versions.LoadAndDelete(key)
	version, _ := id.(*string)
	return types.ObjectIdentifier{Key: &key, VersionId: version}
}

// Purge implements objects.Purger. It tries once, and believes only what the answer lists as deleted: a policy need not allow
// s3:DeleteObjectVersion, a bucket may lock its versions, and a store like S3 may not know the request.
func (b *bucket) Purge(ctx context.Context, deleted string, keys []string) (left []string) {
	var doomed []types.ObjectIdentifier
	if kept := b.takeVersion(deleted); kept.VersionId != nil {
		doomed = append(doomed, kept)
	}
	for _, key := range keys {
		doomed = append(doomed, b.takeVersion(key))
	}
	gone := map[string]bool{}
	for batch := range slices.Chunk(doomed, mostDeletions) {
		out, err := b.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &b.Bucket, Delete: &types.Delete{Objects: batch}},
			func(o *s3.Options) { o.Retryer = aws.NopRetryer{} })
		if err != nil {
			break
		}
		for _, object := range out.Deleted {
			gone[aws.ToString(object.Key)] = true
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return gone[key] })
}
