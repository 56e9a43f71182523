# The database has workers of its own. The other roots take the queue "default".
root "database" {
  path  = "database"
  queue = "data"
}
