terraform_version_constraint = ">= 1.10"

remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_parent_terragrunt_dir()}/state/${path_relative_to_include()}.tfstate" }
}
