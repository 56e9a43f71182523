// Package wine fits a test for Windows to Wine 8. The test imports it, and is built with the tag "wine".
package wine
