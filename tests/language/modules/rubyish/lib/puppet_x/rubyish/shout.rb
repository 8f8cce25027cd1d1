require 'puppet/util'

module PuppetX
  module Rubyish
    def self.shout(text)
      "#{text.upcase}!"
    end
  end
end
