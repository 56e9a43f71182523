//go:build unix

package remote

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// serveBucket answers as both clouds do. Its m.zip tells who asked, in which region, and for which version.
func serveBucket(u *user) string {
	signer := regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)`)
	var failedOnce atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rest, isGoogle := strings.CutPrefix(r.URL.Path, "/storage/v1/b/bucket/o")
		if !isGoogle {
			rest = strings.TrimPrefix(r.URL.Path, "/bucket")
		}
		var items []map[string]string
		var contents string
		for _, key := range []string{"dir/", "dir/main.tf", "dir/sub/main.tf", "dir2/main.tf", "bad/../../main.tf"} {
			if strings.HasPrefix(key, r.FormValue("prefix")) {
				items, contents = append(items, map[string]string{"name": key}), contents+"<Contents><Key>"+key+"</Key></Contents>"
			}
		}
		switch {
		case isGoogle && !failedOnce.Swap(true):
			w.WriteHeader(http.StatusServiceUnavailable)
		case rest == "" && isGoogle:
			_ = json.NewEncoder(w).Encode(map[string]any{"items": items})
		case rest == "":
			fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", contents)
		case rest == "/m.zip":
			told := signer.ReplaceAllString(signer.FindString(r.Header.Get("Authorization")), "$1 $2 ")
			told += cmp.Or(r.FormValue("versionId"), r.FormValue("generation"), r.Header.Get("X-Amz-Security-Token"))
			_, _ = w.Write(u.zip(strings.TrimSpace(told)))
		case strings.HasSuffix(rest, ".tf"):
			fmt.Fprint(w, rest)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	u.t.Cleanup(server.Close)
	return server.URL
}

func (u *user) readsFolders(bucket string) {
	u.gives(bucket+"dir", "/dir/main.tf")
	u.gives(bucket+"dir//sub", "/dir/sub/main.tf")
	u.refuses(bucket+"bad", "lead out")
	u.refuses(bucket+"di", "nothing under")
	u.refuses(bucket+"other.zip", "403")
}

func TestS3(t *testing.T) {
	u := newUser(t)
	endpoint := serveBucket(u)
	u.write("keys", "[p]\naws_access_key_id=profile\naws_secret_access_key=CANARY\nregion=eu-north-1\n")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_SHARED_CREDENTIALS_FILE": "keys",
		"HTTPS_PROXY": endpoint, "AWS_ACCESS_KEY_ID": "env", "AWS_SECRET_ACCESS_KEY": "CANARY",
	} {
		u.host = u.host.With(name, value)
	}
	bucket := "s3::" + endpoint + "/bucket/"
	u.gives(bucket+"m.zip", "env us-east-1")
	u.gives(bucket+"m.zip?region=here&version=7", "env here 7")
	u.gives(bucket+"m.zip?aws_access_key_id=id&aws_access_key_secret=CANARY&aws_access_token=t", "id us-east-1 t")
	u.gives(bucket+"m.zip?aws_profile=p&aws_access_key_id=id", "profile eu-north-1")
	u.gives("bucket.s3.eu-west-1.amazonaws.com/m.zip", "env eu-west-1") // by way of AWS_ENDPOINT_URL
	u.refuses("s3::"+endpoint+"/m.zip", "a bucket and a key")
	u.readsFolders(bucket)
}

func TestAmazonsHosts(t *testing.T) {
	for name, want := range map[string]string{
		"s3.amazonaws.com": "  true", "s3-eu-west-1.amazonaws.com": " eu-west-1 true",
		"s3.us-gov-west-1.amazonaws.com": " us-gov-west-1 true",
		"b.s3.amazonaws.com":             "b  true", "s3.s3-eu-west-1.amazonaws.com": "s3 eu-west-1 true",
		"a.b.s3.dualstack.cn-north-1.amazonaws.com.cn": "a.b cn-north-1 true", "b.s3-fips.us-east-1.amazonaws.com": "b us-east-1 true",
		"s3.example.com": "  false", "s3.amazonaws.com.example.com": "  false", "bucket.vpce-1.s3.us-east-1.vpce.amazonaws.com": "  false",
	} {
		if got := strings.TrimSuffix(fmt.Sprintln(parseAmazonHost(name)), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestGCS(t *testing.T) {
	u := newUser(t)
	endpoint := serveBucket(u)
	u.host = u.host.With("STORAGE_EMULATOR_HOST", endpoint).With("HTTPS_PROXY", endpoint)
	const bucket = "www.googleapis.com/storage/v1/bucket/"
	u.gives("gcs::https://"+bucket+"m.zip#12", "12")
	u.refuses("gcs::"+endpoint+"/storage/v1/bucket/m.zip", "must have the form")
	u.readsFolders(bucket)
}
