include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../../module" }

dependency "network" {
  config_path                             = "../network"
  mock_outputs                            = { name = "mock", zones = ["z"] }
  mock_outputs_allowed_terraform_commands = ["init", "plan"]
}

inputs = { name = "service-in-${dependency.network.outputs.name}", zones = dependency.network.outputs.zones }
