include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../../module" }
inputs = { name = "network", zones = ["a", "b"], undeclared = { x = 1 } }
