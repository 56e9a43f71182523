package servers

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/testenv"
)

// S3 starts moto, with the bucket "states" and the table "locks". Its states use a lock file.
func S3(t testing.TB) Server {
	t.Helper()
	moto, err := url.Parse(testenv.Moto(t))
	if err != nil {
		t.Fatal(err)
	}
	address := oneAtATime(t, httputil.NewSingleHostReverseProxy(moto))
	request(t, http.MethodPut, address+"/states", "", nil)
	request(t, http.MethodPost, address, `{"TableName": "locks", "BillingMode": "PAY_PER_REQUEST",
		"KeySchema": [{"AttributeName": "LockID", "KeyType": "HASH"}],
		"AttributeDefinitions": [{"AttributeName": "LockID", "AttributeType": "S"}]}`,
		http.Header{
			"X-Amz-Target":  {"DynamoDB_20120810.CreateTable"},
			"Content-Type":  {"application/x-amz-json-1.0"},
			"Authorization": {"AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/dynamodb/aws4_request"},
		})
	at := cty.StringVal(address)
	return func(name string) Config {
		return Config{Type: "s3", Settings: Settings{
			"bucket": cty.StringVal("states"), "key": cty.StringVal(name + "/terraform.tfstate"), "use_lockfile": cty.True,
			"region": cty.StringVal("us-east-1"), "access_key": cty.StringVal("test"), "secret_key": cty.StringVal("test"),
			"endpoints":      cty.ObjectVal(Settings{"s3": at, "dynamodb": at, "sts": at, "iam": at}),
			"use_path_style": cty.True, "skip_metadata_api_check": cty.True,
			"skip_credentials_validation": cty.True, "skip_requesting_account_id": cty.True,
		}}
	}
}

// Through returns an S3 configuration whose bucket is reached at another address, such as a proxy's.
func (c Config) Through(address string) Config {
	endpoints := c.Settings["endpoints"].AsValueMap()
	endpoints["s3"] = cty.StringVal(address)
	return c.With(Settings{"endpoints": cty.ObjectVal(endpoints)})
}

// WithDynamoDB returns an S3 server whose states are locked in the table instead.
func (s Server) WithDynamoDB() Server {
	return func(name string) Config {
		return s(name).With(Settings{"use_lockfile": cty.False, "dynamodb_table": cty.StringVal("locks")})
	}
}
