// Package version says which releases Loam stands in for.
package version

const (
	// Loam is Loam's own version. States and JSON outputs record it, and tools compare it with required_version.
	Loam = Terraform
	// Terraform is the release of Terraform whose behaviour Loam follows.
	Terraform = "1.15.5"
	// OpenTofu is the release of OpenTofu whose additions Loam follows.
	OpenTofu = "1.11.5"
)
