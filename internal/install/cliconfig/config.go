// Package cliconfig reads the CLI configuration of Terraform and OpenTofu: credentials, service
// overrides, the plugin cache and the ways to install providers. A Config never changes after Load.
package cliconfig

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/install/workdir"
)

// Config is the merged content of the CLI configuration files and of the variables that override them.
type Config struct {
	Host           host.Host                    // which the paths below are relative to
	PluginCacheDir string                       // empty where the user chose none
	Methods        []Method                     // nil where there is no provider_installation block
	DevOverrides   map[addr.Provider]string     // folders; a key may have no host
	Services       map[string]map[string]string // host blocks: URLs by host and service

	tokens map[string]storedToken // by host
	helper *helper

	ociLogins   []scopedLogin
	ociDefaults *ociDefaults // nil where there is no such block
	ociFault    error        // the first in such blocks; it stops only what turns to an OCI registry
}

// Load reads the files that the host's environment points to. A variable that names a file names it from the
// start folder, which differs from the host's under -chdir.
func Load(h host.Host, start string) (*Config, diag.List) {
	c := &Config{
		Host: workdir.Physical(h), tokens: map[string]storedToken{},
		DevOverrides: map[addr.Provider]string{}, Services: map[string]map[string]string{},
	}
	var diags diag.List
	files := c.defaultFiles()
	if named := cmp.Or(c.Host.Getenv("TF_CLI_CONFIG_FILE"), c.Host.Getenv("TERRAFORM_CONFIG")); named != "" {
		files = []string{named}
		if start != "" && start != h.Dir() {
			files[0] = host.New(start, nil).Path(named)
		}
		if !c.exists(files[0]) {
			diags = diag.Warnf("Missing CLI configuration", "TF_CLI_CONFIG_FILE names %s, which does not exist.", named)
		}
	}
	if credentials := c.CredentialsFile(); credentials != "" && !slices.Contains(files, credentials) {
		files = append(files, credentials)
	}
	for _, path := range files {
		err := c.read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			diags = append(diags, diag.Errorf("Invalid CLI configuration", "In %s: %s.", path, err)...)
		}
	}
	c.PluginCacheDir = cmp.Or(c.Host.Getenv("TF_PLUGIN_CACHE_DIR"), c.PluginCacheDir)
	return c, diags
}

// under joins a path to the folder that a variable names. It is empty where the variable is unset.
func (c *Config) under(variable string, path ...string) string {
	if base := c.Host.Getenv(variable); base != "" {
		return filepath.Join(base, filepath.Join(path...))
	}
	return ""
}

// defaultFiles lists the files to read. The first one to give a setting wins.
func (c *Config) defaultFiles() []string {
	main := []string{c.under("HOME", ".tofurc"), c.under("HOME", ".terraformrc"), c.under("XDG_CONFIG_HOME", "opentofu", "tofurc")}
	if runtime.GOOS == "windows" {
		main = []string{c.under("APPDATA", "tofu.rc"), c.under("APPDATA", "terraform.rc")}
	}
	var files []string
	if i := slices.IndexFunc(main, c.exists); i >= 0 {
		files = append(files, main[i])
	}
	entries, _ := os.ReadDir(c.Host.Path(c.dir())) // most users have no such folder
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfrc") {
			files = append(files, filepath.Join(c.dir(), entry.Name()))
		}
	}
	return files
}

// dir is the user's configuration folder.
func (c *Config) dir() string {
	if runtime.GOOS == "windows" {
		return c.under("APPDATA", "terraform.d")
	}
	classic, xdg := c.under("HOME", ".terraform.d"), c.under("XDG_CONFIG_HOME", "opentofu")
	if !c.exists(classic) && c.exists(xdg) {
		return xdg
	}
	return classic
}

// CacheDir is Loam's folder among the user's caches, or "" for a user who has none.
func (c *Config) CacheDir() string {
	switch runtime.GOOS {
	case "windows":
		return c.under("LocalAppData", "loam")
	case "darwin":
		return cmp.Or(c.under("XDG_CACHE_HOME", "loam"), c.under("HOME", "Library", "Caches", "loam"))
	}
	return cmp.Or(c.under("XDG_CACHE_HOME", "loam"), c.under("HOME", ".cache", "loam"))
}

// ImpliedMirrors lists the existing folders that either tool searches for providers
// where there is no provider_installation block.
func (c *Config) ImpliedMirrors(workDir string) []string {
	dirs := []string{filepath.Join(workDir, "terraform.d", "plugins")}
	if dir := c.dir(); dir != "" {
		dirs = append(dirs, filepath.Join(dir, "plugins"))
	}
	switch runtime.GOOS {
	case "windows":
		dirs = append(dirs, c.under("APPDATA", "HashiCorp", "Terraform", "plugins"))
	case "darwin":
		const plugins = "/Library/Application Support/io.terraform/plugins"
		dirs = append(dirs, c.under("HOME", plugins), plugins)
	default:
		shared := filepath.SplitList(cmp.Or(c.Host.Getenv("XDG_DATA_DIRS"), "/usr/local/share:/usr/share"))
		own := cmp.Or(c.Host.Getenv("XDG_DATA_HOME"), c.under("HOME", ".local", "share"))
		for _, base := range append([]string{own}, shared...) {
			if base != "" {
				dirs = append(dirs, filepath.Join(base, "terraform", "plugins"), filepath.Join(base, "opentofu", "plugins"))
			}
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !c.exists(dir) })
}

func (c *Config) exists(path string) bool {
	_, err := os.Stat(c.Host.Path(path))
	return err == nil
}
