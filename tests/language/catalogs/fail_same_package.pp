package { 'a': name => 'x' }
package { 'x': }
