//go:build unix

package remote

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"testing"
)

func TestPagesThatPointElsewhere(t *testing.T) {
	u := newUser(t)
	archive := u.Put("/m", u.zip("zipped")) + "?archive=zip"
	u.Handle("/header", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("terraform-get") == "1" {
			w.Header().Set("X-Terraform-Get", r.FormValue("ref"))
		}
	})
	u.Handle("/loop", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Terraform-Get", u.URL+"/loop") })
	via := func(address string) string { return u.URL + "/header?ref=" + url.QueryEscape(address) }
	tag := `<META name="terraform-get" content="` + archive + `&amp;a=b">`
	u.gives(archive, "zipped")
	u.gives(via(via(archive)), "zipped")
	u.gives(via(u.URL+"/m//top-*/in?archive=zip"), "inner")
	u.gives(u.Put("/meta", []byte("<!DOCTYPE html><head><meta charset=utf-8>"+tag)), "zipped")
	u.refuses(u.Put("/comment", []byte("<head></head><body>"+tag)), "neither")
	u.refuses(via(u.URL+"/m//../x?archive=zip"), "leads outside")
	u.refuses(via(u.host.Dir()), "not a whole URL")
	u.refuses(via("https://u:CANARY@"+u.Host+"/absent.zip?token=CANARY"), "404")
	u.refuses(u.URL+"/loop", "more than 10 times")
	u.refuses("ftp://"+u.Host+"/a", `"ftp" is not supported`)
	u.Handle("/huge.zip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(maxWebBytes+1))
	})
	u.refuses(via(u.URL+"/huge.zip"), "limit of 512 MiB")
}

func TestLoginsComeFromTheURLOrNetrc(t *testing.T) {
	u := newUser(t)
	u.Handle("/m.zip", func(w http.ResponseWriter, r *http.Request) {
		name, password, _ := r.BasicAuth()
		_, _ = w.Write(u.zip(name + ":" + password + "?" + r.URL.RawQuery))
	})
	u.write(".netrc", "machine other.example login a password b\nmachine "+u.Host+" login home password secret\n")
	u.gives(u.URL+"/m.zip?archive=zip&signature=a%2Fb", "home:secret?signature=a%2Fb")
	u.gives("https://me:mine@"+u.Host+"/m.zip", "me:mine?")
	u.host = u.host.With("NETRC", "logins")
	u.gives(u.URL+"/m.zip", ":?")
	u.write("logins", "default login any password other\n")
	u.gives(u.URL+"/m.zip", "any:other?")
	u.write("logins", "machine a\nlogin b\nCANARY\n")
	u.refuses(u.URL+"/m.zip", "of logins is not in the netrc format")
}

func TestChecksums(t *testing.T) {
	u := newUser(t)
	data := u.zip("checked")
	source, sum, other := u.Put("/v1/m.zip", data)+"?checksum=", sha256.Sum256(data), sha256.Sum256(nil)
	list := func(format string, args ...any) string {
		return "file:" + u.Put("/SUMS", fmt.Appendf(nil, format, args...))
	}
	u.gives(fmt.Sprintf("%ssha256:%x", source, sum), "checked")
	u.gives(fmt.Sprintf("%sSHA512:%X", source, sha512.Sum512(data)), "checked")
	u.gives(fmt.Sprintf("%s%x", source, sha1.Sum(data)), "checked")
	u.gives(source+list("%x  other.zip\r\n\r\n%x *m.zip\r\n", other, sum), "checked")
	u.gives(source+list("%x  ./v2/m.zip\n%x  ./v1/m.zip", other, sum), "checked")
	u.gives(source+list("MD5 (m.zip) = %x\n", md5.Sum(data)), "checked")
	u.gives(source+list("%x\n", sum), "checked")
	u.refuses(source+list("%x  other.zip\n", sum), "none for m.zip")
	u.refuses(source+list("%x  m.zip\n", other), "was not used")
	u.refuses(fmt.Sprintf("%s%x", source, other), "was not used")
	u.refuses(fmt.Sprintf("%smd5:%x", source, sum), "a checksum is")
	u.refuses(fmt.Sprintf("%s/page?checksum=%x", u.URL, sum), "only an archive")
}

func TestFilesOnThisMachine(t *testing.T) {
	u := newUser(t)
	u.write("my modules/a/main.tf", "first")
	folder := u.host.Path("my modules")
	linked := u.gives(folder+"/a", "first")
	if target, err := os.Readlink(linked); target != folder+"/a" {
		t.Errorf("got %q, %v", target, err)
	}
	u.gives(folder+"//*", "first")
	u.gives(u.write("m.zip", string(u.zip("zipped"))), "zipped")
	u.refuses(folder+"/a/main.tf", "neither a folder nor an archive")

	// Neither a source's folder nor one that a server names may follow a link out of its package.
	for _, link := range []string{"/out", "/a/out"} {
		if err := os.Symlink(u.host.Dir(), folder+link); err != nil {
			t.Fatal(err)
		}
	}
	u.refuses(folder+"//out", "must name one folder")
	u.Handle("/page", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Terraform-Get", "file://"+folder+"//a")
	})
	u.refuses(u.URL+"/page", "escapes")
}
