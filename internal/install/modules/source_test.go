package modules

import (
	"path/filepath"
	"testing"
)

var normalForms = map[string]string{
	"acme/vpc/aws":                                 "acme/vpc/aws",
	"Example.COM:443/acme/vpc/aws//a/./b/":         "example.com/acme/vpc/aws//a/b",
	"github.com/acme/vpc":                          "git::https://github.com/acme/vpc.git",
	"github.com/acme/vpc/aws":                      "git::https://github.com/acme/vpc.git//aws",
	"github.com/acme/vpc//a?ref=v1":                "git::https://github.com/acme/vpc.git//a?ref=v1",
	"git@example.com:acme/vpc.git?ref=v1":          "git::ssh://git@example.com/acme/vpc.git?ref=v1",
	"bitbucket.org/acme/vpc?ref=v1":                "git::https://bitbucket.org/acme/vpc.git?ref=v1",
	"https://example.com/a.zip//.":                 "https://example.com/a.zip",
	"s3::https://s3.example.com/b/a.zip//m":        "s3::https://s3.example.com/b/a.zip//m",
	"bucket.s3-eu-west-1.amazonaws.com/a.zip":      "s3::https://s3-eu-west-1.amazonaws.com/bucket/a.zip",
	"github.com/acme/vpc/a?ref=fix/b":              "git::https://github.com/acme/vpc.git//a?ref=fix/b",
	"git::git@example.com:/vpc//*?ref=a/b&depth=1": "git::ssh://git@example.com/vpc//*?depth=1&ref=a%2Fb",
	"git::codecommit::eu-west-1://vpc//a":          "git::codecommit::eu-west-1://vpc//a",
	"https://example.com/a?to=https://b//c":        "https://example.com/a?to=https://b//c",
	"my.bucket.s3.eu-west-1.amazonaws.com/a":       "s3::https://s3.eu-west-1.amazonaws.com/my.bucket/a",
	"bucket.s3.amazonaws.com/a.zip//m":             "s3::https://s3.amazonaws.com/bucket/a.zip//m",
	"www.googleapis.com/storage/v1/b/a.zip":        "gcs::https://www.googleapis.com/storage/v1/b/a.zip",
	"git::ssh://git@example.com:acme/vpc":          "",
	"github.com/acme":                              "",
	"github.com/acme/vpc/a//../..":                 "",
	"modules/vpc":                                  "",
	"acme/vpc/aws//../other":                       "",
	"":                                             "",
}

func TestNormalForms(t *testing.T) {
	for text, want := range normalForms {
		if s, err := parseSource(text); (err != nil) != (want == "") || err == nil && s.String() != want {
			t.Errorf("%q: got %q, %v, want %q", text, s, err, want)
		}
	}
}

func FuzzSourceStaysInItsPackage(f *testing.F) {
	for text := range normalForms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSource(text); err == nil && s.address.Subdir != "" && !filepath.IsLocal(s.address.Subdir) {
			t.Errorf("%q gave the folder %q", text, s.address.Subdir)
		}
	})
}
