//go:build unix

package remote

import (
	"encoding/base64"
	"io"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/test/testenv"
)

// The settings send both hosting services to the home folder.
const repositories = `
git config --global user.name t; git config --global user.email t@example.com
for site in github.com bitbucket.org; do git config --global --add "url.file://$HOME/.insteadOf" https://$site/acme/; done
git init -q dep.git; (cd dep.git; printf dep >main.tf; git add .; git commit -qm dep)
git init -q -b trunk m.git; cd m.git; cp ../m.zip .; git submodule -q add ../dep.git dep
commit() { printf $1 >main.tf; git add .; git commit -qm $1; }
commit one; git tag -a v1 -m v1; git rev-parse --short HEAD
git checkout -qb fix/a; commit fixed; git checkout -q trunk; commit two`

// fakeSSH notes the key that it is given, and runs the command here.
const fakeSSH = `#!/bin/sh
while [ $# -gt 1 ]; do [ "$1" = -i ] && echo "$2 $(cat "$2")" >"$HOME/key"; shift; done
eval "git upload-pack \"\$HOME\"${1#* }"`

func TestGit(t *testing.T) {
	u, git := newUser(t), testenv.Need(t, "git")
	u.host = u.host.With("GIT_ALLOW_PROTOCOL", "file:ssh:http").With("GIT_SSH_VARIANT", "ssh")
	u.host = u.host.With("GIT_SSH_COMMAND", u.write("ssh", fakeSSH))
	u.write("m.zip", string(u.zip("zipped")))
	commit, err := run(t.Context(), u.host, "sh", "-ec", repositories)
	if err != nil {
		t.Fatal(err)
	}
	u.host = u.host.With("GIT_DIR", u.host.Path("dep.git/.git")) // as in a hook
	local := "git::" + u.host.Path("m.git")
	u.gives("github.com/acme/m?ref=fix/a", "fixed")
	u.gives("bitbucket.org/acme/m//dep?depth=1", "dep")
	u.gives(local+"?ref="+commit, "one")
	u.gives(local+"/m.zip", "zipped")
	u.refuses(local+"?ref=main.tf", `no branch, tag or commit "main.tf"`)
	u.refuses(local+"?depth=1&ref="+commit, "not a commit")
	u.refuses(local+"?ref=--help", "not the name of a branch")

	u.gives("git@127.0.0.1:m.git?sshkey="+base64.StdEncoding.EncodeToString([]byte("key~~>")), "two")
	noted, _ := os.ReadFile(u.host.Path("key"))
	file, key, _ := strings.Cut(string(noted), " ")
	if _, err := os.Stat(file); key != "key~~>\n" || err == nil {
		t.Errorf("ssh got the key %q, and its file gives %v", key, err)
	}

	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + u.host.Dir(), "GIT_HTTP_EXPORT_ALL=1"},
	})
	defer server.Close()
	base := "git::http://user:CANARY@" + server.Listener.Addr().String()
	shallow := u.gives(base+"/m.git?ref=v1&depth=1", "one")
	if _, err := os.Stat(filepath.Join(shallow, ".git", "shallow")); err != nil {
		t.Error(err)
	}
	u.refuses(base+"/absent.git", "not found")

	u.host = u.host.With("PATH", "")
	u.refuses(local, "needs the program git")
}

func TestWhatMercurialIsAsked(t *testing.T) {
	u := newUser(t)
	u.write("hg", "#!/bin/sh\nif [ $1 = clone ]; then mkdir \"$5\"; echo $1 $2 $3 $4 >\"$5/main.tf\"; else echo \"$@\" >>main.tf; fi")
	const clone = "clone --noupdate -- http://127.0.0.1/m\n"
	u.gives("hg::http://127.0.0.1/m", clone+"update --\n")
	u.gives("hg::http://127.0.0.1/m?rev=--help", clone+"update -- --help\n")
}
