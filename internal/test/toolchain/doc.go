// Package toolchain holds only tests. They drive the built binary as other people's programs do:
// Terragrunt, terraform-exec, terraform-json and terraform-plugin-testing.
package toolchain
