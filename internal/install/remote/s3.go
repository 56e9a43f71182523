package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/zclconf/go-cty/cty"

	s3backend "loam/internal/state/backend/s3"
)

// amazonHost matches S3's own hosts in each of AWS's partitions, with or without a bucket and a region.
var amazonHost = regexp.MustCompile(`^(?:(.+?)\.)??(?:s3|(?:s3(?:-fips|\.dualstack)*[.-])?([a-z]+(?:-[a-z]+)+-\d+))\.` +
	`(?:amazonaws\.(?:com|com\.cn|eu)|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)$`)

func parseAmazonHost(name string) (bucket, region string, ok bool) {
	if match := amazonHost.FindStringSubmatch(name); match != nil {
		return match[1], match[2], true
	}
	return "", "", false
}

type s3Bucket struct {
	client *s3.Client
	name   string
}

// openS3 takes any host but Amazon's as a store like S3, with the bucket first in the path.
func (f Fetcher) openS3(ctx context.Context, u *url.URL) (object, error) {
	query := u.Query()
	name, region, isAmazon := parseAmazonHost(u.Host)
	key, hasKey := strings.CutPrefix(u.Path, "/")
	if name == "" {
		name, key, hasKey = strings.Cut(key, "/")
	}
	if name == "" || !hasKey {
		return object{}, errors.New("the URL must name a bucket and a key, as in s3::https://s3-eu-west-1.amazonaws.com/bucket/vpc.zip")
	}
	if !isAmazon {
		region = query.Get("region")
	}
	session, err := s3backend.SignIn(ctx, f.Host, s3.ServiceID, signInArguments(query, region))
	if err != nil {
		return object{}, err
	}
	client := s3.NewFromConfig(session, func(o *s3.Options) {
		if !isAmazon {
			o.BaseEndpoint, o.UsePathStyle = new(cmp.Or(u.Scheme, "https")+"://"+u.Host), true
		}
	})
	return object{s3Bucket{client, name}, key, query.Get("version")}, nil
}

// signInArguments lets a profile win over keys, and give the region where the URL does not.
func signInArguments(query url.Values, region string) map[string]cty.Value {
	if profile := query.Get("aws_profile"); profile != "" {
		return map[string]cty.Value{"profile": cty.StringVal(profile), "region": cty.StringVal(region)}
	}
	return map[string]cty.Value{
		"region":     cty.StringVal(cmp.Or(region, "us-east-1")),
		"access_key": cty.StringVal(query.Get("aws_access_key_id")),
		"secret_key": cty.StringVal(query.Get("aws_access_key_secret")),
		"token":      cty.StringVal(query.Get("aws_access_token")),
	}
}

func (b s3Bucket) list(ctx context.Context, prefix string) (keys []string, err error) {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Contents {
			keys = append(keys, aws.ToString(entry.Key))
		}
	}
	return keys, nil
}

func (b s3Bucket) open(ctx context.Context, key, version string) (io.ReadCloser, error) {
	request := &s3.GetObjectInput{Bucket: &b.name, Key: &key}
	if version != "" {
		request.VersionId = &version
	}
	response, err := b.client.GetObject(ctx, request)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
