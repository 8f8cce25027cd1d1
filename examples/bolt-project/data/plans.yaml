deploy_batch_size: 2
