variable "name" { type = string }
variable "zones" { type = set(string) }

resource "terraform_data" "zone" {
  for_each = var.zones
  input    = var.name
}

output "name" { value = one(distinct(values(terraform_data.zone)[*].output)) }
output "zones" { value = var.zones }
