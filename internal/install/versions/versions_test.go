package versions

import "testing"

// The spellings are what Terraform 1.15 wrote into a lock file.
func TestConstraintsAreSpelledAsInALockFile(t *testing.T) {
	got, err := ParseConstraints(">=3, 3.3.0, ~> 3.3.0, > 2.1, <= 5,~>3, >= 3.0.0, >= 3.3.0, <= 3.3.0,>=1.0.0-beta",
		"", "< 4.0, ~> 3.0, != 3.1.0, = 3.3")
	const want = ">= 1.0.0-beta, > 2.1.0, >= 3.0.0, ~> 3.0, != 3.1.0, >= 3.3.0, 3.3.0, ~> 3.3.0, <= 3.3.0, < 4.0.0, <= 5.0.0"
	if err != nil || got.String() != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNewest(t *testing.T) {
	all := ParseAll([]string{"0.9.0", "1.0.0", "1.0.10", "1.0.9", "1.2.0", "1.3.0-rc1", "2.0.0", "3.0.0-beta", "junk", "../1.0.0"})
	for constraint, want := range map[string]string{
		"": "2.0.0", "~> 1": "1.2.0", "~> 1.0": "1.2.0", "~> 1.0.0": "1.0.10", "~> 0.1": "0.9.0", "1": "1.0.0", "< 2, != 1.2": "1.0.10",
		"<= 1.2": "1.2.0", "> 2": "none", "1.3.0-rc1": "1.3.0-rc1",
		">= 3.0.0-beta": "none", "= 3.0.0-beta, > 1": "3.0.0-beta", "1.0.0, 2.0.0": "none",
	} {
		constraints, err := ParseConstraints(constraint)
		got := "none"
		if v := Newest(all, constraints.Allow); v != nil {
			got = v.String()
		}
		if err != nil || got != want {
			t.Errorf("%q: got %s, %v, want %s", constraint, got, err, want)
		}
	}
	for _, bad := range []string{"1 2", ">= 1 < 2", "^1.0", "1.x", "1,", "=> 1", "1.2.3.4", "99999999999999999999"} {
		if _, err := ParseConstraints(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzConstraintsSurviveTheirSpelling(f *testing.F) {
	for _, seed := range []string{"~> 1", "~>1.2-rc1, v2", ">= 1.0.0+x, != 01.2", "~> 0.0.0", "", ","} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := ParseConstraints(text)
		if err != nil {
			return
		}
		if second, err := ParseConstraints(first.String()); err != nil || second.String() != first.String() {
			t.Errorf("%q became %q, then %q, %v", text, first, second, err)
		}
	})
}
