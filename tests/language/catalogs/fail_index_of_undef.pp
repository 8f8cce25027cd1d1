notice($facts['no']['such'])
