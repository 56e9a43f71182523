terraform {
  backend "s3" {
    bucket         = "states"
    key            = "network.tfstate"
    use_lockfile   = true
    use_path_style = true
  }
}

variable "cidr_block" {
  default = "10.0.0.0/16"
}

resource "terraform_data" "network" {
  triggers_replace = var.cidr_block
}

output "id" {
  value = terraform_data.network.id
}
