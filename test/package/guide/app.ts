import { App } from 'aws-cdk-lib';
import { ShopStack } from './lib/shop-stack';

export const stack = new ShopStack(new App(), 'ShopStack');
