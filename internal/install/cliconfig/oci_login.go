package cliconfig

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
)

// OCILogin is what an OCI registry is given when it asks, or else the helper that knows. The zero value is anonymous.
type OCILogin struct {
	Username     string `hcl:"username"`
	Password     string `hcl:"password"`
	AccessToken  string `hcl:"access_token"`
	RefreshToken string `hcl:"refresh_token"`
	Helper       string `hcl:"docker_credentials_helper"`
}

// scopedLogin is a login for a registry, for the repositories below a path in it or, with an empty scope, for all.
type scopedLogin struct {
	OCILogin
	scope, file string
}

func (l scopedLogin) covers(repository string) bool {
	return l.scope == "" || strings.HasPrefix(repository+"/", l.scope+"/")
}

// ociDefaults is an oci_default_credentials block.
type ociDefaults struct {
	Discovers bool     `hcl:"discover_ambient_credentials"`
	Files     []string `hcl:"docker_style_config_files"` // nil for the usual ones
	Helper    string   `hcl:"docker_credentials_helper"`
}

// OCILogin chooses the login whose scope fits a repository most closely. Of equals, the first wins: the CLI configuration's,
// and then those of Docker's files. The origin says for a message where it was found, or why none was.
func (c *Config) OCILogin(repository string) (login OCILogin, origin string, err error) {
	if c.ociFault != nil { // to go on without the block could send another login than was meant
		return OCILogin{}, "", c.ociFault
	}
	logins, passedOver := slices.Clone(c.ociLogins), ""
	files, required := c.dockerFiles()
	for _, file := range files {
		found, err := c.readDockerFile(file)
		if err != nil && required {
			return OCILogin{}, "", fmt.Errorf("in docker_style_config_files, %w", err)
		} else if err != nil && c.exists(file) { // another program's file must not stop a download that needs no login
			passedOver += fmt.Sprintf(" (%s)", err)
		}
		logins = append(logins, found...)
	}
	logins = slices.DeleteFunc(logins, func(l scopedLogin) bool { return !l.covers(repository) })
	if len(logins) == 0 {
		return OCILogin{}, "no login was found for it" + passedOver, nil
	}
	best := slices.MaxFunc(logins, func(a, b scopedLogin) int { return len(a.scope) - len(b.scope) })
	if best.Helper != "" {
		return best.OCILogin, fmt.Sprintf("%s leaves its login to docker-credential-%s%s", best.file, best.Helper, passedOver), nil
	}
	return best.OCILogin, "its login is from " + best.file + passedOver, nil
}

func (c *Config) mergeOCI(path string, top *ast.ObjectList) {
	err := cmp.Or(c.mergeOCILogins(path, top.Filter("oci_credentials").Items),
		c.mergeOCIDefaults(path, top.Filter("oci_default_credentials").Items))
	if err != nil && c.ociFault == nil {
		c.ociFault = fmt.Errorf("the CLI configuration %s is invalid: %w", path, err)
	}
}

func (c *Config) mergeOCILogins(path string, blocks []*ast.ObjectItem) error {
	for _, block := range blocks {
		if err := c.addOCILogin(path, block); err != nil {
			return fmt.Errorf("in oci_credentials on line %d, %w", block.Val.Pos().Line, err)
		}
	}
	return nil
}

func (c *Config) addOCILogin(path string, block *ast.ObjectItem) error {
	login := scopedLogin{file: path}
	if len(block.Keys) == 1 {
		login.scope = fmt.Sprint(block.Keys[0].Token.Value())
	}
	if err := hcl.DecodeObject(&login.OCILogin, block.Val); err != nil {
		return err
	}
	l := login.OCILogin
	isBasic := l == OCILogin{Username: l.Username, Password: l.Password} && l.Username != "" && l.Password != ""
	isOAuth := l == OCILogin{AccessToken: l.AccessToken, RefreshToken: l.RefreshToken} && l.AccessToken != "" && l.RefreshToken != ""
	isHelped := l == OCILogin{Helper: l.Helper} && l.Helper != ""
	switch {
	case !IsRepository(login.scope + "/any"):
		return errors.New(`the label must be a host, perhaps with a path, such as "example.com/team"`)
	case slices.ContainsFunc(c.ociLogins, func(other scopedLogin) bool { return other.scope == login.scope }):
		return fmt.Errorf("%s has such a block already", login.scope)
	case !isBasic && !isOAuth && !isHelped:
		return errors.New("give either username and password, or access_token and refresh_token, or docker_credentials_helper")
	case isHelped && strings.Contains(login.scope, "/"):
		return errors.New("a helper answers for a whole registry, so the label can have no path")
	}
	c.ociLogins = append(c.ociLogins, login)
	return nil
}

func (c *Config) mergeOCIDefaults(path string, blocks []*ast.ObjectItem) error {
	for _, block := range blocks {
		if c.ociDefaults != nil || len(block.Keys) > 0 {
			return errors.New("there may be only one oci_default_credentials block among all the files, and it has no label")
		}
		defaults := &ociDefaults{Discovers: true}
		if err := hcl.DecodeObject(defaults, block.Val); err != nil {
			return err
		}
		for i, file := range defaults.Files {
			if !filepath.IsAbs(file) {
				defaults.Files[i] = filepath.Join(filepath.Dir(path), file)
			}
		}
		if !defaults.Discovers && defaults.Files != nil {
			return errors.New("docker_style_config_files has no effect with discover_ambient_credentials = false; remove one of them")
		}
		if defaults.Helper != "" {
			c.ociLogins = append(c.ociLogins, scopedLogin{OCILogin{Helper: defaults.Helper}, "", path})
		}
		c.ociDefaults = defaults
	}
	return nil
}
