package addr

import (
	"strings"
	"testing"
)

func TestHideSettings(t *testing.T) {
	for _, c := range []struct{ setting, text, want string }{
		{"https://Canary.Test/s", "cannot reach canary.test", "cannot reach #"},
		{"Canary-Org", "tfe.test/canary-org/app", "tfe.test/#/app"},
		{"my-bucket", "s3://my-bucket/key at my-bucket.s3.test", "s3://#/key at #.s3.test"},
		{"abc", "s3://abc/abcd, as abc says", "s3://#/abcd, as abc says"},
		{"/a b/c:d/", "a b/c:d a%20b/c:d a%20b/c%3Ad a%20b%2Fc:d a+b%2Fc%3Ad", "# # # # #"},
		{"https://u:p@host.test:1/a/token?q=1", "GET https://host.test:1/a/token: lookup host.test", "GET https://#/#: lookup #"},
		{"postgres://admin:p@db.test/terraform", "`user=admin database=terraform`: terraform_x.a", "`user=# database=#`: terraform_x.a"},
		{"host=db.test user='the admin'", `db.test: role "the admin" is unknown`, `#: role "#" is unknown`},
		{"", "a / b.", "a / b."},
		{"./", "a / b.", "a / b."},
	} {
		var mask Mask
		mask.HideSettings(c.setting)
		if got := strings.ReplaceAll(mask.Text(c.text), hiddenSetting, "#"); got != c.want {
			t.Errorf("with %q hidden: got %q, want %q", c.setting, got, c.want)
		}
	}
}
