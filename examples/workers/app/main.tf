terraform {
  backend "s3" {
    bucket         = "states"
    key            = "app.tfstate"
    use_lockfile   = true
    use_path_style = true
  }
}

data "terraform_remote_state" "network" {
  backend = "s3"
  config  = { bucket = "states", key = "network.tfstate", use_path_style = true }
}

data "terraform_remote_state" "database" {
  backend = "s3"
  config  = { bucket = "states", key = "database.tfstate", use_path_style = true }
}

resource "terraform_data" "server" {
  count            = 2
  triggers_replace = data.terraform_remote_state.network.outputs.id
  input            = data.terraform_remote_state.database.outputs.address
}
